#pragma once

#include <optional>
#include <span>
#include <vector>

#include "marvio/tools/checks/gyro_alignment.h"

namespace marvio {

// Which order and signs of the accelerometer's axes fit the gyroscope and the images.
struct AccelAxes {
  // The way that fits best, as the matrix that corrects a reading.
  Eigen::Matrix3i best = Eigen::Matrix3i::Identity();
  // Whether that fits far better than the axes as given, beyond doubt.
  bool is_wrong = false;
  // For each axis, whether every way that changes it fits worse than the axes as given.
  Eigen::Array<bool, 3, 1> confirmed = Eigen::Array<bool, 3, 1>::Constant(false);
};

// Gathers the evidence on them, a leg of about two seconds at a time.
//
// Over a leg the tracks give the camera's velocity up to a scale, and the IMU gives it up to its
// start and gravity. Taking a straight line in time out of both removes those two. What is left
// must be in proportion, with a positive factor. Each of the 48 ways to order and sign three axes
// is tried, and has its misfit: the share of the images' part that it leaves.
class AccelComparison {
 public:
  static constexpr int kAxisOrders = 48;
  using LegMisfits = Eigen::Array<double, kAxisOrders, 1>;  // their logarithms

  explicit AccelComparison(const CameraIntrinsics& intrinsics);

  // The stretches are in order. Those up to the end of the last whole leg are passed over, so a
  // list that grows may be given again and again.
  void Add(std::span<const Stretch> stretches, const GyroAlignment& gyro);

  [[nodiscard]] AccelAxes Result() const;

 private:
  double pixel_;                         // rad
  std::vector<Eigen::Matrix3i> orders_;  // the identity first
  std::vector<LegMisfits> legs_;         // those in which some way fits; the others show nothing
  std::optional<Nanoseconds> last_leg_end_;
};

}  // namespace marvio
