#pragma once

#include <vector>

#include "marvio/estimator/map/run_log.h"
#include "marvio/estimator/options.h"

namespace marvio {

// A whole run's states and observations, with first guesses in the map's frame.
struct RunProblem {
  // Has one frame for each keyframe of the log. Its prior is that of a start. The landmarks are
  // kept beside it, since a loop gives one observations that no track connects.
  Window window;
  std::vector<Landmark> landmarks;  // each one's id is its index
};

// Empty if no keyframe was placed in the map.
//
// A landmark that many keyframes see ties each of them to all the others, and the solver's cost
// grows with the cube of such a group. So a long track keeps only some of its observations, and
// loops are closed in only so many keyframes for each of the map's. The cost is then linear in
// time.
std::optional<RunProblem> MakeRunProblem(const RunLog& log, const Map& map,
                                         const CalibrationStates& calibration,
                                         const OdometryOptions& options);

}  // namespace marvio
