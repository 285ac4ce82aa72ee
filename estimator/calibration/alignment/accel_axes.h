#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "marvio/estimator/calibration/alignment/accel_leg.h"

namespace marvio {

// Which order and signs of the accelerometer's axes fit the gyroscope and the images.
struct AccelAxes {
  // The way that fits best, as the matrix that corrects a reading.
  Eigen::Matrix3i best = Eigen::Matrix3i::Identity();
  // Whether that fits far better than the axes as given, beyond doubt.
  bool is_wrong = false;
  // Whether some way does so far, which can also happen by chance.
  bool is_doubted = false;
  // For each axis, whether every way that changes it fits worse than the axes as given.
  Eigen::Array<bool, 3, 1> confirmed = Eigen::Array<bool, 3, 1>::Constant(false);
};

// Tells the user how to mend axes that are wrong. It ends with these words.
inline constexpr std::string_view kAdviceOnAccelAxes =
    "it must have the gyroscope's axes, and at rest read +g upward";
std::string DescribeWrongAxes(const AccelAxes& axes);

// Gathers the evidence on them. Each of the 48 ways to order and sign three axes is tried on one
// AccelLeg after another.
class AccelComparison {
 public:
  explicit AccelComparison(const CameraIntrinsics& intrinsics);

  // The stretches are in order, and follow those that were added before.
  void Add(std::span<const Stretch> stretches, const GyroAlignment& gyro);

  [[nodiscard]] AccelAxes Result() const;

 private:
  static constexpr int kAxisOrders = 48;
  using ByOrder = Eigen::Array<double, kAxisOrders, 1>;

  void Count(const AccelLeg& leg);
  [[nodiscard]] Eigen::Array<bool, kAxisOrders, 1> Leads(int fewest_wins) const;

  double pixel_;                         // rad
  std::vector<Eigen::Matrix3i> orders_;  // the identity first
  AccelLeg leg_;

  // Sums over the legs in which some way fits; the others show nothing. A way's gain is the
  // logarithm of how much better it fits than the axes as given.
  int legs_ = 0;
  ByOrder gains_ = ByOrder::Zero();
  ByOrder squared_gains_ = ByOrder::Zero();
  ByOrder wins_ = ByOrder::Zero();
  ByOrder losses_ = ByOrder::Zero();
};

}  // namespace marvio
