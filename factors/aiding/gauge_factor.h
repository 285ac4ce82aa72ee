#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// Holds a pose's position and yaw, which nothing else in a graph observes, and leaves its tilt
// free.
class GaugeFactor final : public ceres::SizedCostFunction<4, kPoseSize> {
 public:
  explicit GaugeFactor(const Eigen::Isometry3d& held)
      : position_(held.translation()), rotation_(held.linear()) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    constexpr double kStiffness = 1e4;  // 1/m and 1/rad
    const Eigen::Vector3d turn = Log(RotationOf(parameters[0]) * rotation_.conjugate());
    Eigen::Map<Eigen::Vector4d>(residuals) << kStiffness * (PositionOf(parameters[0]) - position_),
        kStiffness * turn.z();
    if (jacobians == nullptr) return true;
    Eigen::Matrix<double, 4, kPoseTangentSize> jacobian = decltype(jacobian)::Identity();
    jacobian.bottomRightCorner<1, 3>() = LeftJacobian(turn).inverse().row(2);
    WritePoseJacobian<4>(kStiffness * jacobian, parameters, jacobians, 0);
    return true;
  }

 private:
  Eigen::Vector3d position_;
  Eigen::Quaterniond rotation_;
};

}  // namespace marvio
