#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// Where an antenna is some time after a frame's state, as the IMU has it. Between two keyframes the
// IMU errs far less than any positioning system, so that part counts as exact.
struct AntennaReach {
  [[nodiscard]] Eigen::Vector3d From(const NavState& state) const {
    return state.position + seconds * state.velocity + state.world_from_imu * offset -
           fall * Eigen::Vector3d::UnitZ();
  }

  double seconds = 0;
  Eigen::Vector3d offset = Eigen::Vector3d::Zero();  // along the frame's axes, with the lever arm
  double fall = 0;                                   // g t^2 / 2
};

// A position that was measured in another level frame, as by GNSS (Lee, Eckenhoff, Geneva and
// Huang, ICRA 2020). Its blocks are a frame's pose and motion, and the x, y, z and yaw of that
// other frame in the window's world. The last takes up any shift or turn of the world, so the
// window's own position and yaw stay as free as they were.
class PositionFactor final : public ceres::SizedCostFunction<3, kPoseSize, kMotionSize, 4> {
 public:
  PositionFactor(AntennaReach reach, Eigen::Vector3d measured, const Eigen::Matrix3d& covariance);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  AntennaReach reach_;
  Eigen::Vector3d measured_;
  Eigen::Matrix3d whitener_;
};

}  // namespace marvio
