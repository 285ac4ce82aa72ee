#pragma once

#include <vector>

#include "marvio/estimator/map/run_log.h"

namespace marvio {

// A state for each frame of the log, given `refined`, which has one for each of its keyframes.
// Between two keyframes the IMU tells the way. Where it cannot, as across a restart, the pose that
// the odometry gave is moved as the nearest keyframe has been.
std::vector<NavState> PosesOfAllFrames(const RunLog& log, const Window& refined);

}  // namespace marvio
