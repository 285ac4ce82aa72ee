#pragma once

#include "marvio/estimator/calibration.h"
#include "marvio/estimator/options.h"
#include "marvio/estimator/view_system.h"

namespace marvio {

// Estimates the states of a window of keyframes from nothing, and gives it the start prior,
// anchored at its newest frame. Returns false, with the window as it was, if no solution explains
// the measurements.
//
// It needs no structure from motion. The gyroscope gives rotations and the mean specific force
// gives gravity, both roughly. With all landmarks held near one depth, reprojection is nearly
// linear in the positions, so these can start at zero. Then the depths are let go.
bool Initialize(Window& window, const Calibration& calibration, const OdometryOptions& options);

// The orientation with the same roll and pitch that is the least turned from the world's axes.
Eigen::Quaterniond Levelled(const Eigen::Quaterniond& world_from_imu);

// Moves the whole window so that its newest frame has the position and heading of `target`.
void MoveWindowTo(const NavState& target, Window& window);

// Whether the biases and speed of a state are those of a working sensor on a real vehicle.
bool IsPlausible(const NavState& state, const StartOptions& options);

// The pull on depths for an ordinary solve. While the scale is open, all landmarks together also
// pull weakly towards the guessed depth, since noise would drive a free scale anywhere.
DepthPull PullFor(const Window& window, const VisionOptions& options, bool scale_is_open);

}  // namespace marvio
