#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// The pose of one frame in another. Its error is the translation and the rotation vector of
// inverse(measured) * actual.
struct RelativePoseMeasurement {
  Eigen::Isometry3d start_from_end = Eigen::Isometry3d::Identity();
  Eigen::Matrix<double, 6, 6> covariance = Eigen::Matrix<double, 6, 6>::Zero();

  // This motion followed by `next`, whose error is independent.
  [[nodiscard]] RelativePoseMeasurement Then(const RelativePoseMeasurement& next) const;
};

// An edge of a pose graph. Its blocks are the two poses.
class RelativePoseFactor final : public ceres::SizedCostFunction<6, kPoseSize, kPoseSize> {
 public:
  explicit RelativePoseFactor(const RelativePoseMeasurement& measured);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  Eigen::Isometry3d end_from_start_;
  Eigen::Matrix<double, 6, 6> whitener_;
};

}  // namespace marvio
