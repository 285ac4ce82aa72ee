#pragma once

#include <functional>
#include <vector>

#include "marvio/estimator/map/run_log.h"
#include "marvio/estimator/options.h"

namespace marvio {

// One visual-inertial bundle adjustment over a whole run, with the window's own factors: every
// keyframe, the IMU between them, the tracks, the landmarks that loops have found again, and the
// calibration, which starts from the odometry's last. It has the contract of MapSnapshot::Refine().
std::vector<NavState> RefineRun(const RunLog& log, const CalibrationStates& calibration,
                                const OdometryOptions& options,
                                const std::function<bool(int done, int total)>& progress, Map& map);

}  // namespace marvio
