#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"
#include "marvio/factors/vision/landmark_chart.h"

namespace marvio {

// A guess of a landmark's inverse distance from a frame, with the standard deviation 1 / weight.
// Its blocks are the frame's pose and the landmark.
class InverseDepthFactor final : public ceres::SizedCostFunction<1, kPoseSize, kLandmarkSize> {
 public:
  InverseDepthFactor(LandmarkChart chart, double mean, double weight)
      : chart_(std::move(chart)), mean_(mean), weight_(weight) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    Eigen::RowVector<double, 6> jacobian;
    residuals[0] =
        weight_ *
        (chart_.InverseDistance(parameters[1], PositionOf(parameters[0]), &jacobian) - mean_);
    if (jacobians == nullptr) return true;
    Eigen::RowVector<double, kPoseSize> by_pose = decltype(by_pose)::Zero();
    by_pose.head<3>() = jacobian.head<3>();
    WriteJacobian(weight_ * by_pose, jacobians, 0);
    WriteJacobian(weight_ * jacobian.tail<kLandmarkSize>(), jacobians, 1);
    return true;
  }

 private:
  LandmarkChart chart_;
  double mean_;
  double weight_;
};

}  // namespace marvio
