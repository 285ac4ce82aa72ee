#pragma once

#include <vector>

#include "marvio/estimator/window/gauge.h"

// Two estimates of the same frames may differ in global position and yaw, which nothing observes.
// They are compared once those agree at the oldest frame. States stand one after the other, each
// in the tangent order of imu_types.h.

namespace marvio {

// The pose and motion of each frame.
std::vector<BlockId> FrameBlocks(const Window& window);

// The states of `window` less those of the same frames in `reference`, along the latter's axes.
Eigen::VectorXd AlignedDifference(const Window& window, const Window& reference);

// Turns a covariance of FrameBlocks(window), in the world of `source`, into that of the aligned
// states. kGaugeRows keep their meaning: how far the oldest frame has drifted from the anchor.
Eigen::MatrixXd AlignedCovariance(const Eigen::MatrixXd& covariance, const Window& window,
                                  const Window& source);

}  // namespace marvio
