#pragma once

#include <functional>

#include "marvio/estimator/odometry.h"
#include "marvio/tools/simulator/simulation.h"

namespace marvio {

// `truth` is at the stamp of the result's estimate or, if it has none, at the exposure. Its own
// stamp is the true time, even if a filter has changed the sensors'.
using ResultCallback = std::function<void(const FrameResult& result, const NavState& truth)>;

// May change a frame before the odometry sees it. False withholds it, but for its IMU samples.
using FrameFilter = std::function<bool(SimulatedFrame& frame)>;

// Runs the rest of a simulation through `odometry`, and calls back with each result.
void Feed(Simulation& simulation, Odometry& odometry, const ResultCallback& on_result,
          const FrameFilter& filter = {});

}  // namespace marvio
