#pragma once

#include "marvio/estimator/window/window.h"
#include "test/estimator/trial.h"

// Windows that are put together by hand, for the tests of single stages.

namespace marvio {

inline constexpr double kWindowPixelNoise = 0.5;

// On the simulator's rig.
Window EmptyWindow(int cameras);

// Adds a frame `seconds` after the newest, where an IMU with these steady readings puts it.
void AddSteadyFrame(Window& window, double seconds,
                    const Eigen::Vector3d& gyro = Eigen::Vector3d::Zero(),
                    const Eigen::Vector3d& accel = {0, 0, ImuOptions().gravity});

// The tracks from 0 up to `count`, near the image's centre and moved to the right by `shift`
// pixels.
std::vector<Observation> GridOfFeatures(const Window& window, int count, double shift = 0,
                                        int camera = 0);

// Every fourth frame of a simulation at its true state, with its observations and no prior.
Window SimulatedWindow(const SimulationOptions& options);

}  // namespace marvio
