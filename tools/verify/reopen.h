#pragma once

#include <span>
#include <vector>

#include "marvio/tools/verify/finding.h"
#include "marvio/tools/verify/scenario.h"

// Does the prior hold the states anywhere that the raw measurements would not?

namespace marvio {

struct ReopenCase {
  Scenario scenario;
  std::vector<double> times;  // rising, s
};

// Straight flight, a sharp turn, occlusion and weak texture, each reopened during and after it.
std::vector<ReopenCase> SimulatedReopenCases(const SimulationOptions& nominal,
                                             const OdometryOptions& options);

// At each time, drops the prior of a copy of the window, takes back the last window.size keyframes
// with their raw measurements, solves, and measures how far the states jump.
Finding VerifyReopen(std::span<const ReopenCase> cases, OdometryOptions options);

}  // namespace marvio
