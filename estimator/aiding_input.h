#pragma once

#include "marvio/factors/imu_types.h"

// Measurements that a robot may have beside its cameras and IMU; see docs/aiding.md. Both are
// stamped on the IMU's clock, and may lie anywhere between frames.

namespace marvio {

// Where a GNSS receiver, a motion capture or any other positioning system saw its antenna or
// marker. The system's frame, the *geo frame*, is in metres and right-handed, and its z points up.
// GeodeticFrame converts from WGS 84.
struct PositionFix {
  Nanoseconds stamp = 0;
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Identity();  // m^2
  // No frame before this time uses it. With that, a replay can repeat a live run's delays.
  Nanoseconds arrival = 0;
};

// A wheeled vehicle's speed at the middle of its fixed axle, negative in reverse.
struct WheelSpeed {
  Nanoseconds stamp = 0;
  double speed = 0;         // m/s
  Nanoseconds arrival = 0;  // as in PositionFix
};

}  // namespace marvio
