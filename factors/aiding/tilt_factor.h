#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// A pose's roll and pitch, given as the direction of up along the IMU's axes. Each of the two has
// the standard deviation 1 / weight.
class TiltFactor final : public ceres::SizedCostFunction<2, kPoseSize> {
 public:
  TiltFactor(Eigen::Vector3d up, double weight) : up_(std::move(up)), weight_(weight) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    const Eigen::Vector3d up = weight_ * (RotationOf(parameters[0]) * up_);
    Eigen::Map<Eigen::Vector2d>{residuals} = up.head<2>();
    if (jacobians == nullptr) return true;
    Eigen::Matrix<double, 2, kPoseTangentSize> jacobian;
    jacobian << Eigen::Matrix<double, 2, 3>::Zero(), -Skew(up).topRows<2>();
    WritePoseJacobian(jacobian, parameters, jacobians, 0);
    return true;
  }

 private:
  Eigen::Vector3d up_;
  double weight_;
};

}  // namespace marvio
