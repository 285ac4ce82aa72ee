#pragma once

#include <Eigen/Core>
#include <span>

namespace marvio {

// Unit directions to one point from two places.
struct BearingPair {
  Eigen::Vector3f before;
  Eigen::Vector3f after;
};

// All that two views show of a camera's motion.
struct TwoViewMotion {
  // The angle by which `after` misses its epipolar plane.
  [[nodiscard]] float Error(const BearingPair& pair) const;

  // One Gauss-Newton step under a Geman-McClure loss whose width is `scale` radians.
  void Refine(std::span<const BearingPair> pairs, float scale);

  Eigen::Vector3f travel = Eigen::Vector3f::Zero();  // a unit vector in the axes of `after`
  Eigen::Matrix3f after_from_before = Eigen::Matrix3f::Identity();
};

// Finds the pairs that disagree with the camera motion that most of them share. Their axes are
// those that the gyroscope holds about parallel.
//
// Given the rotation, two pairs fix the direction of travel, so RANSAC needs few trials. The best
// trial is then refined together with the rotation, which a gyroscope's bias or a poor calibration
// leaves several pixels off. Without travel every direction fits, and no sound pair is rejected.
class EpipolarCheck {
 public:
  // `tolerance` is in radians. It widens if most pairs miss it.
  void Fit(std::span<const BearingPair> pairs, float tolerance);

  // Both in radians, after Fit(). With too few pairs to judge, every error is zero.
  [[nodiscard]] float Error(const BearingPair& pair) const { return motion_.Error(pair); }
  [[nodiscard]] float threshold() const { return threshold_; }

 private:
  [[nodiscard]] float MedianError(std::span<const BearingPair> pairs) const;

  TwoViewMotion motion_;
  float threshold_ = 0;
};

}  // namespace marvio
