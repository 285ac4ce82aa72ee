#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// The distance between two poses, such as those of a stereo pair's cameras on the IMU.
class BaselineFactor final : public ceres::SizedCostFunction<1, kPoseSize, kPoseSize> {
 public:
  BaselineFactor(double length, double sigma) : length_(length), sigma_(sigma) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    const Eigen::Vector3d baseline = PositionOf(parameters[1]) - PositionOf(parameters[0]);
    residuals[0] = (baseline.norm() - length_) / sigma_;
    if (jacobians == nullptr) return true;
    Eigen::RowVector<double, kPoseSize> by_second = decltype(by_second)::Zero();
    by_second.head<3>() = baseline.normalized() / sigma_;
    WriteJacobian(-by_second, jacobians, 0);
    WriteJacobian(by_second, jacobians, 1);
    return true;
  }

 private:
  double length_;
  double sigma_;
};

}  // namespace marvio
