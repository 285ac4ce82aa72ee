#pragma once

#include <cstdint>
#include <filesystem>

#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

// With kTracks, each camera has a tracks.csv in place of images.
enum class FrameFormat : std::uint8_t { kPng, kPgm, kTracks };

// Writes a simulation into `folder`/mav0, in EuRoC's layout with ground truth. That appears only
// once it is whole. The calibration files leave the clocks, the shutter and the IMU's intrinsics
// for a run to find.
//
// Throws InputError if `folder` already holds a sequence.
void WriteSimulatedSequence(SimulationOptions options, FrameFormat format,
                            const std::filesystem::path& folder);

}  // namespace marvio
