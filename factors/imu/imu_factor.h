#pragma once

#include <ceres/sized_cost_function.h>

#include <memory>

#include "marvio/factors/geometry/state_blocks.h"
#include "marvio/factors/imu/exposure_lag.h"
#include "marvio/factors/imu/preintegration.h"

namespace marvio {

// Ties two states to the IMU's account of the motion between them, and their biases to each other.
// Blocks: the first state's pose and motion, then the second's, then the two matrices of ImuScale.
class ImuFactor final
    : public ceres::SizedCostFunction<kStateSize, kPoseSize, kMotionSize, kPoseSize, kMotionSize,
                                      ImuScale::kBlockSize, ImuScale::kBlockSize> {
 public:
  explicit ImuFactor(std::shared_ptr<const Preintegration> imu, ExposureLag start_lag = {},
                     ExposureLag end_lag = {});

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  std::shared_ptr<const Preintegration> imu_;
  StateMatrix whitener_;
  ExposureLag start_lag_;
  ExposureLag end_lag_;
};

}  // namespace marvio
