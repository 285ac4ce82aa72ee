#pragma once

#include <cstdint>
#include <optional>

#include "marvio/factors/imu_types.h"

// The estimate as a controller wants it: of the vehicle's own frame, in a world of its choice.

namespace marvio {

// kEnu has z up. kNed swaps x and y, and has z down. Only with position fixes, or with a first pose
// that says so, do x and y really point east and north.
enum class WorldAxes : std::uint8_t { kEnu, kNed };

struct OutputFrames {
  // Give a body whose z is up with kEnu, and one whose z is down with kNed.
  Eigen::Isometry3d imu_from_body = Eigen::Isometry3d::Identity();
  WorldAxes axes = WorldAxes::kEnu;
  // The body's first pose has this one's position and heading. Its tilt comes from gravity.
  Eigen::Isometry3d first_pose = Eigen::Isometry3d::Identity();
};

struct BodyState {
  using Matrix6 = Eigen::Matrix<double, 6, 6>;

  Nanoseconds stamp = 0;  // on the IMU's clock
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  Eigen::Quaterniond world_from_body = Eigen::Quaterniond::Identity();
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();          // in the world's axes
  Eigen::Vector3d body_velocity = Eigen::Vector3d::Zero();     // the same in the body's
  Eigen::Vector3d angular_velocity = Eigen::Vector3d::Zero();  // in the body's, without the bias
  Matrix6 pose_covariance = Matrix6::Zero();  // position and rotation, in the world's axes
  Eigen::Matrix3d velocity_covariance = Eigen::Matrix3d::Zero();
  Matrix6 twist_covariance = Matrix6::Zero();  // body_velocity and angular_velocity
};

}  // namespace marvio
