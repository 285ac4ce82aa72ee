#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// How far a rig at rest may still move between two frames: it vibrates, and rest is only detected.
struct RestNoise {
  double position = 0;  // m
  double rotation = 0;  // rad
  double velocity = 0;  // m/s
};

// The rig stood still from one frame to the next. All is measured in the first frame's axes, so it
// says nothing of global position or yaw. Blocks: the first pose, its motion, the second pose.
//
// Zero velocity is asserted at the first frame only, which has rest on both sides. At the second
// the rig may be just setting off, too slowly yet for the images to show.
class RestFactor final : public ceres::SizedCostFunction<9, kPoseSize, kMotionSize, kPoseSize> {
 public:
  explicit RestFactor(const RestNoise& noise) : noise_(noise) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  RestNoise noise_;
};

}  // namespace marvio
