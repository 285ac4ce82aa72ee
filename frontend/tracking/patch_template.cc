#include "marvio/frontend/tracking/patch_template.h"

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace marvio {
namespace {

using Eigen::Matrix2f;
using Eigen::Vector2f;

constexpr int kSide = PatchTemplate::kSide;
constexpr int kMaxSteps = 8;
constexpr float kMinTemplateCorrelation = 0.6F;
constexpr float kConvergedStep = 0.05F;  // pixels
constexpr float kMaxShift = 3.0F;        // pixels from the guess
constexpr float kWindowSigma = 7.0F;     // pixels
// Neighbouring residuals are correlated, so a patch counts as only this many independent pixels.
constexpr float kIndependentPixels = 16.0F;
constexpr float kRoundingVariance = 1 / 12.0F;

template <int Side>
using Square = Eigen::Array<float, Side, Side>;
using Patch = Square<kSide>;
using PatchVector = Eigen::Matrix<float, kSide * kSide, 1>;

template <int Side>
const Square<Side>& XOffsets() {
  constexpr float kReach = (Side - 1) / 2.0F;
  static const Square<Side> offsets =
      Eigen::Array<float, Side, 1>::LinSpaced(-kReach, kReach).replicate(1, Side);
  return offsets;
}

template <int Side>
const Square<Side>& YOffsets() {
  static const Square<Side> offsets = XOffsets<Side>().transpose();
  return offsets;
}

// The square roots of Gaussian weights that sum to one. The rim is the first part of a patch to
// break the affine model, or to belong to another surface.
const Patch& Window() {
  static const Patch window = [] {
    const Patch radius_squared = XOffsets<kSide>().square() + YOffsets<kSide>().square();
    const Patch weights = (radius_squared / (-2 * kWindowSigma * kWindowSigma)).exp();
    return Patch((weights / weights.sum()).sqrt());
  }();
  return window;
}

// Bilinear interpolation, in three loops so that all but the middle one vectorize.
template <int Side>
bool Sample(const cv::Mat& image, const PatchWarp& warp, Square<Side>& samples) {
  const Eigen::Array2f reach = warp.shape.cwiseAbs().rowwise().sum() * ((Side - 1) / 2.0F);
  const Eigen::Array2f limit(image.cols - 1.01F, image.rows - 1.01F);
  if (!(warp.centre.array() >= reach && warp.centre.array() + reach <= limit).all()) return false;

  constexpr int kCount = Side * Side;
  const int stride = static_cast<int>(image.step[0]);
  const Square<Side>& u = XOffsets<Side>();
  const Square<Side>& v = YOffsets<Side>();
  std::array<int, kCount> index;
  Square<Side> right;
  Square<Side> down;
  for (int i = 0; i < kCount; ++i) {
    const float x = warp.centre.x() + warp.shape(0, 0) * u(i) + warp.shape(0, 1) * v(i);
    const float y = warp.centre.y() + warp.shape(1, 0) * u(i) + warp.shape(1, 1) * v(i);
    index[i] = static_cast<int>(y) * stride + static_cast<int>(x);
    right(i) = x - static_cast<float>(static_cast<int>(x));
    down(i) = y - static_cast<float>(static_cast<int>(y));
  }
  std::array<std::uint8_t, 4 * kCount> corners;
  const std::uint8_t* upper_rows = image.data;
  const std::uint8_t* lower_rows = image.data + stride;
  for (int i = 0; i < kCount; ++i) {
    std::memcpy(&corners[4 * i], upper_rows + index[i], 2);
    std::memcpy(&corners[4 * i + 2], lower_rows + index[i], 2);
  }
  for (int i = 0; i < kCount; ++i) {
    static_assert(std::endian::native == std::endian::little);
    std::uint32_t four;
    std::memcpy(&four, &corners[4 * i], 4);
    const auto corner = [four](int k) {
      return static_cast<float>(static_cast<int>(four >> 8 * k & 255));
    };
    const float upper = corner(0) + right(i) * (corner(1) - corner(0));
    const float lower = corner(2) + right(i) * (corner(3) - corner(2));
    samples(i) = upper + down(i) * (lower - upper);
  }
  return true;
}

// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix. Each column
// is padded to fill whole vector registers.
template <int N>
Eigen::Matrix<float, N, N> InvertPositiveDefinite(const Eigen::Matrix<float, N, N>& matrix) {
  using Column = Eigen::Matrix<float, 8, 1>;
  Eigen::Matrix<float, 8, N> work = Eigen::Matrix<float, 8, N>::Zero();
  work.template topRows<N>() = matrix;
#pragma GCC unroll 8
  for (int k = 0; k < N; ++k) {
    const Column unit = Column::Unit(k);
    const Column pivot = (work.col(k) - unit) / work(k, k);
    work.col(k) = unit;
    for (int j = 0; j < N; ++j) work.col(j) -= work(k, j) * pivot;
  }
  return work.template topRows<N>();
}

float WeightedMean(const Patch& patch) { return (patch * Window().square()).sum(); }

}  // namespace

std::optional<PatchTemplate> PatchTemplate::Cut(const cv::Mat& image, const Vector2f& centre) {
  Pixels pixels;
  if (!Sample(image, {centre, Matrix2f::Identity()}, pixels)) return std::nullopt;
  return PatchTemplate(pixels);
}

PatchTemplate::PatchTemplate(const Pixels& pixels)
    : pixels_(pixels - WeightedMean(pixels.block<kSide, kSide>(1, 1))) {
  const Basis basis = MakeBasis();
  Eigen::Matrix<float, Basis::ColsAtCompileTime, Basis::ColsAtCompileTime> normal;
  for (int i = 0; i < normal.rows(); ++i) {
    for (int j = 0; j <= i; ++j) normal(i, j) = normal(j, i) = basis.col(i).dot(basis.col(j));
  }
  normal.diagonal().array() += 1e-3F;  // keeps a flat patch invertible
  contrast_ = std::sqrt(normal(kGainTerm, kGainTerm));
  photometric_inverse_ = InvertPositiveDefinite<kPhotometricTerms>(
      normal.bottomRightCorner<kPhotometricTerms, kPhotometricTerms>());
  photometric_coupling_ =
      normal.topRightCorner<kWarpTerms, kPhotometricTerms>() * photometric_inverse_;
  information_ = normal.topLeftCorner<kWarpTerms, kWarpTerms>() -
                 photometric_coupling_ * normal.bottomLeftCorner<kPhotometricTerms, kWarpTerms>();
}

// Column k is the change of the windowed patch with term k of the model.
PatchTemplate::Basis PatchTemplate::MakeBasis() const {
  const auto at = [this](int x, int y) { return pixels_.block<kSide, kSide>(1 + x, 1 + y); };
  Basis basis;
  const auto term = [&basis](int k) { return Eigen::Map<Patch>(basis.col(k).data()); };
  const Patch& window = Window();
  // Scharr's derivative, which keeps most noise out of the information matrix.
  term(0) = window *
            (10 * (at(1, 0) - at(-1, 0)) + 3 * (at(1, 1) - at(-1, 1) + at(1, -1) - at(-1, -1))) *
            (1 / 32.0F);
  term(1) = window *
            (10 * (at(0, 1) - at(0, -1)) + 3 * (at(1, 1) - at(1, -1) + at(-1, 1) - at(-1, -1))) *
            (1 / 32.0F);
  term(2) = term(0) * XOffsets<kSide>();
  term(3) = term(1) * XOffsets<kSide>();
  term(4) = term(0) * YOffsets<kSide>();
  term(5) = term(1) * YOffsets<kSide>();
  term(6) = window;
  term(kGainTerm) = window * at(0, 0);
  term(8) = window * (at(1, 0) + at(-1, 0) - 2 * at(0, 0));
  term(9) = window * (at(0, 1) + at(0, -1) - 2 * at(0, 0));
  term(10) = window * (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1));
  return basis;
}

PatchTemplate::WarpMatrix PatchTemplate::InverseInformation(float shape_prior) const {
  WarpMatrix information = information_;
  information.diagonal().tail<4>().array() += shape_prior;
  return InvertPositiveDefinite(information);
}

Matrix2f PatchTemplate::Covariance(float residual, float shape_sigma) const {
  const float variance = residual * residual / kIndependentPixels;
  return variance *
         InverseInformation(variance / (shape_sigma * shape_sigma)).topLeftCorner<2, 2>();
}

// Inverse compositional Gauss-Newton: each step is the warp of the patch that would explain the
// image, so its inverse is applied to the estimate.
std::optional<PatchAlignment> PatchTemplate::Align(const cv::Mat& image, const PatchWarp& guess,
                                                   float shape_sigma) const {
  using WarpVector = Eigen::Matrix<float, kWarpTerms, 1>;
  const Basis basis = MakeBasis();
  PatchWarp warp = guess;
  Patch sampled;
  for (int i = 0; i < kMaxSteps && Sample(image, warp, sampled); ++i) {
    sampled = Window() * (sampled - WeightedMean(sampled));
    const float contrast = std::sqrt(sampled.square().sum() + kRoundingVariance);
    const float gain = contrast / contrast_;
    const PatchVector error =
        Eigen::Map<const PatchVector>(sampled.data()) * (1 / gain) - basis.col(kGainTerm);
    const Eigen::Matrix<float, kWarpTerms + kPhotometricTerms, 1> projection =
        basis.transpose().lazyProduct(error);
    // The gain term would also explain a blank image, or a negative, and leave no residual.
    const float correlation = 1 + projection[kGainTerm] / (contrast_ * contrast_);
    if (correlation < kMinTemplateCorrelation) break;
    const auto photometric = projection.tail<kPhotometricTerms>();
    const float variance =
        std::max(error.squaredNorm() - photometric.dot(photometric_inverse_ * photometric),
                 kRoundingVariance);

    WarpVector gradient = projection.head<kWarpTerms>() - photometric_coupling_ * photometric;
    const Matrix2f shape_error = guess.shape.inverse() * warp.shape - Matrix2f::Identity();
    const float shape_prior = variance / (kIndependentPixels * shape_sigma * shape_sigma);
    gradient.tail<4>() += shape_prior * shape_error.reshaped();
    const WarpMatrix inverse = InverseInformation(shape_prior);
    const WarpVector step = inverse * gradient;
    warp.shape *= (Matrix2f::Identity() + step.tail<4>().reshaped(2, 2)).eval().inverse();
    warp.centre -= warp.shape * step.head<2>();
    if ((warp.centre - guess.centre).norm() > kMaxShift) break;

    if (step.head<2>().norm() < kConvergedStep) {
      const float remaining = std::max(variance - step.dot(gradient), kRoundingVariance);
      const Matrix2f covariance = remaining / kIndependentPixels * inverse.topLeftCorner<2, 2>();
      return PatchAlignment{warp, warp.shape * covariance * warp.shape.transpose(),
                            gain * std::sqrt(remaining), contrast};
    }
  }
  return std::nullopt;
}

}  // namespace marvio
