#pragma once

#include "marvio/estimator/body_state.h"
#include "marvio/estimator/frame_result.h"

namespace marvio {

// What the gyroscope says of one moment.
struct TurnRate {
  Eigen::Vector3d rate = Eigen::Vector3d::Zero();  // along the IMU's axes, without the bias
  double variance = 0;                             // of the sample's noise
};

// Takes points of a world whose z is up to one with these axes.
Eigen::Isometry3d TurnTo(WorldAxes axes);

// The transform under which the IMU's `first` state has the body at the first pose.
Eigen::Isometry3d WorldFromOdometry(const OutputFrames& frames, const NavState& first);

BodyState BodyStateOf(const Estimate& imu, const TurnRate& turn,
                      const Eigen::Isometry3d& world_from_estimate,
                      const Eigen::Isometry3d& imu_from_body);

}  // namespace marvio
