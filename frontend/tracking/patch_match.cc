#include "marvio/frontend/tracking/patch_match.h"

#include <Eigen/LU>
#include <cmath>

namespace marvio {
namespace {

using Eigen::Matrix2f;

// The residual of a match, as shares of the image's noise and of the patch's contrast.
struct ResidualModel {
  float noise_share;
  float contrast_share;

  [[nodiscard]] float At(float noise, float contrast) const {
    return std::hypot(noise_share * noise, contrast_share * contrast);
  }
};
constexpr ResidualModel kTypicalResidual{0.5F, 0.05F};
constexpr ResidualModel kMaxResidual{0.8F, 0.25F};

// On a surface slanted by 45 degrees, a patch's shape also changes by as much as the parallax.
constexpr float kMinShapeSigma = 0.04F;
constexpr float kMaxStretch = 1.6F;

// Standard deviations, in pixels.
constexpr float kFloorSigma = 0.06F;  // of the errors that leave no residual
constexpr float kTypicalSigma = 0.2F;
constexpr float kMaxFirstSigma = 0.5F;
constexpr float kMaxSigma = 0.7F;

// Of a symmetric matrix, the smaller first.
Eigen::Array2f Eigenvalues(const Matrix2f& matrix) {
  const float half_gap = Eigen::Vector2f((matrix(0, 0) - matrix(1, 1)) / 2, matrix(0, 1)).norm();
  return matrix.trace() / 2 + Eigen::Array2f(-half_gap, half_gap);
}

bool IsWithin(const Matrix2f& covariance, float sigma) {
  return Eigenvalues(covariance)[1] <= sigma * sigma;
}

}  // namespace

std::optional<PatchMatch> MatchPatch(const PatchTemplate& patch_template, const CameraImage& camera,
                                     const PatchWarp& guess, double parallax) {
  const std::optional<PatchAlignment> match =
      patch_template.Align(camera.smoothed(), guess, kMinShapeSigma + static_cast<float>(parallax));
  if (!match) return std::nullopt;
  if (match->residual > kMaxResidual.At(camera.noise(), match->contrast)) {
    return std::nullopt;
  }
  const std::optional<Eigen::Vector3d> bearing = camera.Bearing(match->warp.centre);
  if (!bearing || !IsWithin(match->covariance, kMaxSigma)) return std::nullopt;
  return PatchMatch{match->warp, *bearing, match->covariance};
}

std::optional<Matrix2f> FirstCovariance(const PatchTemplate& patch_template, float noise) {
  const float residual = kTypicalResidual.At(noise, patch_template.contrast());
  Matrix2f covariance = patch_template.Covariance(residual, kMinShapeSigma);
  if (!IsWithin(covariance, kMaxFirstSigma)) return std::nullopt;
  return covariance;
}

Matrix2f Weight(const Matrix2f& covariance, float epipolar_variance) {
  const Matrix2f total =
      covariance + (kFloorSigma * kFloorSigma + epipolar_variance) * Matrix2f::Identity();
  // The symmetric square root of a 2x2 matrix, by the Cayley-Hamilton theorem.
  const float root_determinant = std::sqrt(total.determinant());
  const Matrix2f root = (total + root_determinant * Matrix2f::Identity()) /
                        std::sqrt(total.trace() + 2 * root_determinant);
  return kTypicalSigma * root.inverse();
}

bool NeedsNewTemplate(const Matrix2f& shape) {
  const Eigen::Array2f stretches = Eigenvalues(shape.transpose() * shape).sqrt();
  return stretches[0] < 1 / kMaxStretch || stretches[1] > kMaxStretch;
}

}  // namespace marvio
