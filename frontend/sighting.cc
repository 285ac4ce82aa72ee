#include "marvio/frontend/sighting.h"

#include <Eigen/LU>
#include <cmath>

namespace marvio {
namespace {

using Eigen::Matrix2f;

// A match may leave this much of the noise and of its contrast unexplained.
constexpr float kMaxNoiseShare = 1.5F;
constexpr float kMaxContrastShare = 0.25F;
constexpr float kTypicalContrastShare = 0.08F;
constexpr float kMaxShift = 4.0F;  // pixels from the guess
constexpr float kMaxStretch = 1.4F;

// Neighbouring residuals are not independent, and some errors leave no residual at all.
constexpr float kCovarianceFactor = 9.0F;
constexpr float kFloorSigma = 0.07F;  // pixels, as the next two
constexpr float kTypicalSigma = 0.12F;
constexpr float kMaxSigma = 0.7F;
constexpr float kMaxFirstSigma = 0.4F;

// Of a symmetric matrix, the smaller first.
Eigen::Array2f Eigenvalues(const Matrix2f& matrix) {
  const float half_gap = Eigen::Vector2f((matrix(0, 0) - matrix(1, 1)) / 2, matrix(0, 1)).norm();
  return matrix.trace() / 2 + Eigen::Array2f(-half_gap, half_gap);
}

std::optional<Matrix2f> Weight(const Matrix2f& white_noise_covariance, float max_sigma) {
  const Matrix2f covariance =
      kCovarianceFactor * white_noise_covariance + kFloorSigma * kFloorSigma * Matrix2f::Identity();
  if (!(Eigenvalues(covariance)[1] <= max_sigma * max_sigma)) return std::nullopt;
  // The symmetric square root of a 2x2 matrix, by the Cayley-Hamilton theorem.
  const float root_determinant = std::sqrt(covariance.determinant());
  const Matrix2f root = (covariance + root_determinant * Matrix2f::Identity()) /
                        std::sqrt(covariance.trace() + 2 * root_determinant);
  return kTypicalSigma * root.inverse();
}

}  // namespace

std::optional<Sighting> Sight(const AnchorPatch& anchor, const View& view, const PatchWarp& guess,
                              float noise) {
  const std::optional<PatchMatch> match = anchor.Align(view.image(), guess);
  if (!match || (match->warp.centre - guess.centre).norm() > kMaxShift) return std::nullopt;
  if (match->residual > std::hypot(kMaxNoiseShare * noise, kMaxContrastShare * match->contrast)) {
    return std::nullopt;
  }
  const std::optional<Matrix2f> weight = Weight(match->covariance, kMaxSigma);
  const std::optional<Eigen::Vector3d> bearing = view.Bearing(match->warp.centre);
  if (!weight || !bearing) return std::nullopt;
  return Sighting{match->warp, *bearing, *weight};
}

std::optional<Matrix2f> FirstWeight(const AnchorPatch& anchor, float noise) {
  const float residual = std::hypot(noise, kTypicalContrastShare * anchor.contrast());
  return Weight(anchor.Covariance(residual), kMaxFirstSigma);
}

bool IsWorn(const Matrix2f& shape) {
  const Eigen::Array2f stretches = Eigenvalues(shape.transpose() * shape).sqrt();
  return stretches[0] < 1 / kMaxStretch || stretches[1] > kMaxStretch;
}

}  // namespace marvio
