#pragma once

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// Ties the position and yaw of one frame to the origin block.
//
// The origin is a block like any other, so the tie is relative, and no prior ever holds anything
// on global position or yaw. Holding the origin anchors the estimate; integrating it out leaves
// the prior without the anchor; conditioning on it gives the covariance since the first pose.
struct Anchor {
  FrameId frame = 0;
  // Of x, y, z and yaw, in m^2 and rad^2. The default is as good as exact.
  Eigen::Matrix4d covariance = 1e-8 * Eigen::Matrix4d::Identity();
};

// An anchor as uncertain in position and yaw as a pose with this covariance.
Anchor AnchorWithin(FrameId frame, const Eigen::Matrix<double, 6, 6>& covariance);

// Replaces the prior by what is known before any measurement: the anchor at its frame's present
// value, small biases at the oldest frame, and the calibration.
void SetStartPrior(Window& window, const Anchor& anchor, const StartOptions& options);

}  // namespace marvio
