#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// The standard deviations of a rest factor. They are not zero, because a rig at rest still
// vibrates, and the detector cannot tell rest from very slow motion.
struct RestNoise {
  double position = 0;  // m
  double rotation = 0;  // rad
  double velocity = 0;  // m/s
};

// States that the rig stood still from one frame to the next: a zero-velocity update (Ramanandan,
// Chen and Farrell, 2012) that also holds the relative pose. Its blocks are the first frame's pose
// and motion, and the second frame's pose. Its residuals are the change of position, the change of
// rotation and the velocity, all in the first frame's axes, so it says nothing of global position
// or yaw.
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
