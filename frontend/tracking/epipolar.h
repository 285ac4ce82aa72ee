#pragma once

#include <Eigen/Core>
#include <span>

namespace marvio {

// The unit bearings of one point from two positions of a camera.
struct BearingPair {
  Eigen::Vector3f before;
  Eigen::Vector3f after;
};

// The two-view geometry of a camera's motion: its rotation and its direction of travel.
struct TwoViewMotion {
  // The angle by which `after` misses its epipolar plane.
  [[nodiscard]] float Error(const BearingPair& pair) const;

  // One Gauss-Newton step under a Geman-McClure loss whose width is `scale` radians.
  void Refine(std::span<const BearingPair> pairs, float scale);

  Eigen::Vector3f travel = Eigen::Vector3f::Zero();  // a unit vector in the axes of `after`
  Eigen::Matrix3f after_from_before = Eigen::Matrix3f::Identity();
};

// Finds the pairs that disagree with the camera motion that most of them share. The bearings must
// already have the gyroscope's rotation undone, so that little rotation is left between them.
//
// Given the rotation, two pairs fix the direction of travel, so RANSAC needs few trials (Troiani et
// al., 2014). The best trial is then refined together with the rotation, which a gyroscope's bias
// or a poor calibration leaves several pixels off. Without travel every direction fits, and no
// inlier is rejected.
class EpipolarCheck {
 public:
  // Estimates the motion from `pairs`. The threshold becomes `tolerance`, in radians, or a multiple
  // of the median error if that is larger.
  void Fit(std::span<const BearingPair> pairs, float tolerance);

  // After Fit(), a pair is an outlier if its error exceeds the threshold. Both are in radians. If
  // there were too few pairs to judge, every error is zero.
  [[nodiscard]] float Error(const BearingPair& pair) const { return motion_.Error(pair); }
  [[nodiscard]] float threshold() const { return threshold_; }

 private:
  [[nodiscard]] float MedianError(std::span<const BearingPair> pairs) const;

  TwoViewMotion motion_;
  float threshold_ = 0;
};

}  // namespace marvio
