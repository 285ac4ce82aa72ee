#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// The wheels' calibration as a parameter block: the true distance over theirs, two numbers for the
// direction in which they roll, and the middle of their axle along the IMU's axes.
inline constexpr int kWheelScale = 0;
inline constexpr int kWheelHeading = 1;
inline constexpr int kWheelAxle = 3;
inline constexpr int kWheelsSize = 6;

// The direction (a, b, 1) in `axes`, which are about right to begin with.
Eigen::Vector3d ForwardOf(const double* wheels, const Eigen::Matrix3d& axes);

// What the wheels and the gyroscope say of the way from one frame to the next.
struct WheelTravel {
  // The integral of the speed times the rotation since the first frame. Times the forward direction
  // it is the axle's displacement, in the first frame's axes.
  Eigen::Matrix3d rolled = Eigen::Matrix3d::Zero();
  Eigen::Matrix3d whitener = Eigen::Matrix3d::Identity();
};

// States that the axle has moved as its wheels have rolled: that far, and neither sideways nor up
// (Wu, Guo, Georgiou and Roumeliotis, ICRA 2017). Its blocks are both frames' poses and the wheels'
// calibration. The error is in the wheels' units. In metres, a smaller world would have smaller
// errors, and one camera's scale would shrink.
class WheelFactor final : public ceres::SizedCostFunction<3, kPoseSize, kPoseSize, kWheelsSize> {
 public:
  WheelFactor(WheelTravel travel, Eigen::Matrix3d axes)
      : travel_(std::move(travel)), axes_(std::move(axes)) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  WheelTravel travel_;
  Eigen::Matrix3d axes_;
};

// That of a point of the rig from one pose to another, in the first one's axes.
Eigen::Vector3d DisplacementOf(const Eigen::Vector3d& point, const double* start,
                               const double* end);

}  // namespace marvio
