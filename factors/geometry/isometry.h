#pragma once

#include "marvio/factors/geometry/state_blocks.h"

// Between the three forms of a pose: a transform, a parameter block, and a part of a state.

namespace marvio {

inline Eigen::Isometry3d IsometryOf(const double* pose) {
  return Eigen::Translation3d(PositionOf(pose)) * RotationOf(pose);
}

inline Eigen::Isometry3d IsometryOf(const NavState& state) {
  return Eigen::Translation3d(state.position) * state.world_from_imu;
}

// With no velocity and no biases.
inline NavState StateAt(const Eigen::Isometry3d& world_from_imu) {
  return {.position = world_from_imu.translation(),
          .world_from_imu = Eigen::Quaterniond(world_from_imu.linear()).normalized()};
}

inline std::array<double, kPoseSize> PackPose(const Eigen::Isometry3d& pose) {
  return PackPose(pose.translation(), StateAt(pose).world_from_imu);
}

}  // namespace marvio
