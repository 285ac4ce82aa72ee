#pragma once

#include "marvio/factors/imu_types.h"

namespace marvio {

// An image may be exposed some time after its frame's state. Reprojections bridge that time at a
// constant velocity, so that they need no velocity block. That alone would be a stretch of known
// length, from which one camera would draw a false scale. So the frame's position block takes up
// what the constant misses of the real velocity, and the IMU's factor takes that out again.
struct ExposureLag {
  // By how much the position block is ahead of the IMU.
  [[nodiscard]] Eigen::Vector3d Excess(const NavState& state) const {
    return seconds * (state.velocity - state.world_from_imu * assumed_velocity);
  }

  double seconds = 0;
  Eigen::Vector3d assumed_velocity = Eigen::Vector3d::Zero();  // along the IMU's axes
};

}  // namespace marvio
