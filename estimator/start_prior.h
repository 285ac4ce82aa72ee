#pragma once

#include "marvio/estimator/calibration.h"
#include "marvio/estimator/options.h"
#include "marvio/estimator/window.h"

namespace marvio {

// Ties the position and yaw of one frame to the origin block.
//
// The origin is a block like any other, so the tie is relative, and no prior ever holds anything
// on global position or yaw. Holding the origin anchors the estimate; integrating it out leaves
// the prior without the anchor; conditioning on it gives the covariance since the first pose.
struct Anchor {
  FrameId frame = 0;
  double position_sigma = 1e-4;  // m
  double yaw_sigma = 1e-4;       // rad
};

// An anchor no more certain than a pose with this covariance, in any direction.
Anchor AnchorWithin(FrameId frame, const Eigen::Matrix<double, 6, 6>& covariance);

// A window with no frames yet.
Window EmptyWindow(const Calibration& calibration, const OdometryOptions& options);

// Replaces the prior by what is known before any measurement: the anchor at its frame's present
// value, small biases at the oldest frame, and the calibration.
void SetStartPrior(Window& window, const Anchor& anchor, const Calibration& calibration,
                   const OdometryOptions& options);

}  // namespace marvio
