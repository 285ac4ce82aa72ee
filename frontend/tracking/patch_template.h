#pragma once

#include <Eigen/Core>
#include <opencv2/core/mat.hpp>
#include <optional>

namespace marvio {

// Puts the point x of a patch, counted from its centre, at the pixel centre + shape * x.
struct PatchWarp {
  Eigen::Vector2f centre = Eigen::Vector2f::Zero();
  Eigen::Matrix2f shape = Eigen::Matrix2f::Identity();
};

struct PatchAlignment {
  PatchWarp warp;
  Eigen::Matrix2f covariance;  // of warp.centre, judged from the residual
  float residual = 0;          // RMS, in grey levels
  float contrast = 0;          // standard deviation of the pixels matched
};

// A feature as it looked when first seen. Aligning every keyframe to it, and not to the frame
// before, keeps errors from adding up along the track. The model, for patch T and image I, is
//
//   I(centre + shape * x) = gain * T(x) + offset + a Txx(x) + b Txy(x) + c Tyy(x).
//
// The second derivatives absorb changes of blur, from motion, focus or distance.
class PatchTemplate {
 public:
  static constexpr int kSide = 16;

  // Empty if the patch would leave the image.
  static std::optional<PatchTemplate> Cut(const cv::Mat& image, const Eigen::Vector2f& centre);

  // Reaches about two pixels from `guess`. Its shape, good to `shape_sigma` in each element, also
  // serves as a prior: a corner, for one, looks the same at every scale. Empty if the patch leaves
  // the image or does not settle nearby.
  [[nodiscard]] std::optional<PatchAlignment> Align(const cv::Mat& image, const PatchWarp& guess,
                                                    float shape_sigma) const;

  // The covariance of a match at the original size and gain with this residual.
  [[nodiscard]] Eigen::Matrix2f Covariance(float residual, float shape_sigma) const;
  [[nodiscard]] float contrast() const { return contrast_; }

 private:
  static constexpr int kWarpTerms = 6;  // the centre, then the shape by columns
  static constexpr int kLookTerms = 5;  // offset, gain and blur
  static constexpr int kGainTerm = kWarpTerms + 1;
  using Pixels = Eigen::Array<float, kSide + 2, kSide + 2>;  // (x, y), with a rim for derivatives
  using Basis = Eigen::Matrix<float, kSide * kSide, kWarpTerms + kLookTerms>;
  using WarpMatrix = Eigen::Matrix<float, kWarpTerms, kWarpTerms>;

  explicit PatchTemplate(const Pixels& pixels);

  [[nodiscard]] Basis MakeBasis() const;
  [[nodiscard]] WarpMatrix InverseInformation(float shape_prior) const;

  Pixels pixels_;
  float contrast_;
  // The normal equations, with the terms that do not move the patch eliminated.
  Eigen::Matrix<float, kLookTerms, kLookTerms> look_inverse_;
  Eigen::Matrix<float, kWarpTerms, kLookTerms> look_coupling_;
  WarpMatrix information_;
};

}  // namespace marvio
