#pragma once

#include <functional>
#include <span>
#include <string>

#include "marvio/estimator/odometry.h"
#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

// Input that can be played to an estimator any number of times: simulated or recorded.
struct Scenario {
  // `seconds` count from the first frame.
  using OnResult = std::function<void(const FrameResult& result, double seconds)>;

  std::string name;
  Calibration calibration;  // what the estimator is told
  double duration = 0;      // s
  std::function<void(Odometry&, const OnResult&)> play;
};

// The truth behind an estimator that is given `nominal.calibration`, if all that `options` assume
// holds: their noise, and biases and calibration errors drawn from their sigmas by the seed.
SimulationOptions DrawAsAssumed(const SimulationOptions& nominal, const OdometryOptions& options);

// Plays DrawAsAssumed().
Scenario SimulatedScenario(std::string name, const SimulationOptions& nominal,
                           const OdometryOptions& options);

// Whether `result` is a keyframe's, and the window is still as that left it. Results can come in
// pairs, and then the window is already at the second.
bool IsJustSolved(const Odometry& odometry, const FrameResult& result);

// Plays the scenario, and visits the window at the first solved keyframe from each of the rising
// `times` on. A time at which nothing has been marginalized yet is passed over.
void VisitWindows(const Scenario& scenario, const OdometryOptions& options,
                  std::span<const double> times,
                  const std::function<void(const SlidingWindow&, double seconds)>& visit);

}  // namespace marvio
