#pragma once

#include "marvio/estimator/map/map.h"

namespace marvio {

// Solves the map as one Ceres problem, for at most `steps` steps. It is a pose graph of the
// odometry's recovered factors, in which the landmarks' bearings stand in for the edges of loops.
// Then it drops the observations that have proved wrong, and renews each distance's sigma.
void SolveMap(Map& map, int steps);

}  // namespace marvio
