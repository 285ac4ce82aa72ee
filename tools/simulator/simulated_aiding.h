#pragma once

#include <vector>

#include "marvio/estimator/aiding_input.h"
#include "marvio/tools/simulator/simulated_imu.h"

// What a receiver and the wheels measure after `begin`, and through `end`. Neither keeps time with
// the cameras.

namespace marvio {

std::vector<PositionFix> DrawFixes(const SimulationOptions& options, Nanoseconds begin,
                                   Nanoseconds end, SimulatedImu& imu);

std::vector<WheelSpeed> DrawSpeeds(const SimulationOptions& options, Nanoseconds begin,
                                   Nanoseconds end, SimulatedImu& imu);

}  // namespace marvio
