#pragma once

#include "marvio/estimator/frame_result.h"

// Errors that a window's linear covariance leaves out, added to that of an estimate.

namespace marvio {

// Nothing shows how far off the position and yaw of a pose are that was `given_out` under a wrong
// calibration, for so many seconds. Its errors of velocity and tilt stand in, which a `better`
// state does show.
Estimate WithWrongCalibration(Estimate given_out, const NavState& better, double seconds);

// The linear covariance understates a scale that is not settled, since it takes the noise in the
// estimated path for acceleration. The way since `start` may be several times as long.
Estimate WithOpenScale(Estimate estimate, const Eigen::Vector3d& start);

}  // namespace marvio
