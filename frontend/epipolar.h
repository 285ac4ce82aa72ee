#pragma once

#include <Eigen/Core>
#include <span>

namespace marvio {

// Unit directions to one point from two places, in axes that the gyroscope holds about parallel.
struct BearingPair {
  Eigen::Vector3f before;
  Eigen::Vector3f after;
};

// Finds the pairs that disagree with the camera motion that most of them share.
//
// Given the rotation, two pairs fix the direction of travel, so RANSAC needs few trials. The best
// trial is then refined together with the rotation, which a gyroscope's bias or a poor calibration
// leaves several pixels off. Without travel every direction fits, and no sound pair is rejected.
class EpipolarCheck {
 public:
  // `tolerance` is in radians. It widens if most pairs miss it.
  void Fit(std::span<const BearingPair> pairs, float tolerance);

  // Both in radians, after Fit(). With too few pairs to judge, every error is zero.
  [[nodiscard]] float Error(const BearingPair& pair) const;
  [[nodiscard]] float threshold() const { return threshold_; }

 private:
  struct Motion {
    Eigen::Vector3f travel = Eigen::Vector3f::Zero();
    Eigen::Matrix3f rotation = Eigen::Matrix3f::Identity();  // corrects `before`
  };

  [[nodiscard]] float MedianError(std::span<const BearingPair> pairs) const;
  void Refine(std::span<const BearingPair> pairs, float scale);

  Motion motion_;
  float threshold_ = 0;
};

}  // namespace marvio
