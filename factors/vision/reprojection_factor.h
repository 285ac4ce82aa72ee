#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/vision/projection.h"

namespace marvio {

// One sighting of a landmark. Blocks: world_from_imu, imu_from_camera, time offset, landmark.
class ReprojectionFactor final
    : public ceres::SizedCostFunction<2, kPoseSize, kPoseSize, 1, kLandmarkSize> {
 public:
  ReprojectionFactor(LandmarkChart chart, Bearing bearing, FrameTiming timing)
      : chart_(std::move(chart)), bearing_(std::move(bearing)), timing_(std::move(timing)) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  LandmarkChart chart_;
  Bearing bearing_;
  FrameTiming timing_;
};

}  // namespace marvio
