#pragma once

#include <optional>

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// Estimates the states of a window of keyframes from nothing, and gives it the start prior,
// anchored at its newest frame. Empty if no solution explains the measurements.
//
// It needs no structure from motion. The gyroscope gives rotations and the mean specific force
// gives gravity, both roughly. With all landmarks held near one depth, reprojection is nearly
// linear in the positions, so these can start at zero. Then the depths are let go.
std::optional<Window> Initialize(const Window& gathered, const OdometryOptions& options);

// Whether the biases and speed of a state are those of a working sensor on a real vehicle.
bool IsPlausible(const NavState& state, const StartOptions& options);

}  // namespace marvio
