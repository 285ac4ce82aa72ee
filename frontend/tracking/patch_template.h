#pragma once

#include <Eigen/Core>
#include <opencv2/core/mat.hpp>
#include <optional>

namespace marvio {

// An affine warp. It maps the point x of a template, counted from its centre, to the pixel centre +
// shape * x.
struct PatchWarp {
  Eigen::Vector2f centre = Eigen::Vector2f::Zero();
  Eigen::Matrix2f shape = Eigen::Matrix2f::Identity();
};

// The result of PatchTemplate::Align(), before MatchPatch() has judged it.
struct PatchAlignment {
  PatchWarp warp;
  Eigen::Matrix2f covariance;  // of warp.centre, judged from the residual
  float residual = 0;          // RMS, in grey levels
  float contrast = 0;          // standard deviation of the pixels matched
};

// The patch around a feature in the image where its track began. Aligning every keyframe to this
// template, and not to the frame before, keeps errors from adding up along the track (Shi and
// Tomasi, 1994). The model, for template T and image I, is
//
//   I(centre + shape * x) = gain * T(x) + offset + a Txx(x) + b Txy(x) + c Tyy(x).
//
// The second derivatives absorb changes of blur, from motion, focus or distance. It is solved by
// the inverse compositional algorithm (Baker and Matthews, 2004).
class PatchTemplate {
 public:
  static constexpr int kSide = 16;

  // Cuts the template around `centre`. The result is empty if it would not fit inside the image.
  static std::optional<PatchTemplate> Cut(const cv::Mat& image, const Eigen::Vector2f& centre);

  // Finds the template within about two pixels of `guess`. The guess's shape also serves as a
  // prior, with a standard deviation of `shape_sigma` in each element, because a corner looks the
  // same at every scale. The result is empty if the patch leaves the image or does not converge
  // nearby.
  [[nodiscard]] std::optional<PatchAlignment> Align(const cv::Mat& image, const PatchWarp& guess,
                                                    float shape_sigma) const;

  // The covariance of the centre for a match that has this RMS residual, and the template's own
  // size and gain.
  [[nodiscard]] Eigen::Matrix2f Covariance(float residual, float shape_sigma) const;
  [[nodiscard]] float contrast() const { return contrast_; }

 private:
  static constexpr int kWarpTerms = 6;         // the centre, then the shape by columns
  static constexpr int kPhotometricTerms = 5;  // offset, gain and blur
  static constexpr int kGainTerm = kWarpTerms + 1;
  using Pixels = Eigen::Array<float, kSide + 2, kSide + 2>;  // (x, y), with a rim for derivatives
  using Basis = Eigen::Matrix<float, kSide * kSide, kWarpTerms + kPhotometricTerms>;
  using WarpMatrix = Eigen::Matrix<float, kWarpTerms, kWarpTerms>;

  explicit PatchTemplate(const Pixels& pixels);

  [[nodiscard]] Basis MakeBasis() const;
  [[nodiscard]] WarpMatrix InverseInformation(float shape_prior) const;

  Pixels pixels_;
  float contrast_;
  // The normal equations of the warp, with the photometric terms eliminated.
  Eigen::Matrix<float, kPhotometricTerms, kPhotometricTerms> photometric_inverse_;
  Eigen::Matrix<float, kWarpTerms, kPhotometricTerms> photometric_coupling_;
  WarpMatrix information_;
};

}  // namespace marvio
