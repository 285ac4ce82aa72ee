#pragma once

#include <cstdint>

#include "marvio/factors/imu_types.h"

namespace marvio {

// What a leaving keyframe adds to a pose graph: its pose relative to the next keyframe, and its
// roll and pitch. Both are measured as the estimates here have them.
//
// Errors are as pose-graph solvers define them: the translation and rotation vector of
// inverse(measured) * actual, so along the IMU's axes and not the world's.
struct RecoveredFactors {
  std::int64_t from_frame = 0;  // counts the frames that the estimator was given
  std::int64_t to_frame = 0;    // the next from_frame, unless the estimator restarts
  NavState from;
  NavState to;
  Eigen::Matrix<double, 6, 6> relative_information = Eigen::Matrix<double, 6, 6>::Zero();
  // On the rotation of `from`. It holds nothing on yaw, and nothing that earlier factors hold.
  Eigen::Matrix3d tilt_information = Eigen::Matrix3d::Zero();
  // The Kullback-Leibler divergence, in nats, that putting them in place of this keyframe's part
  // of the dense Gaussian costs.
  double divergence = 0;
};

// The pose of `to` in the frame of `from`.
inline Eigen::Isometry3d RelativePose(const NavState& from, const NavState& to) {
  return from.world_from_imu.conjugate() * Eigen::Translation3d(to.position - from.position) *
         to.world_from_imu;
}

}  // namespace marvio
