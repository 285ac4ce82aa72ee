#pragma once

#include <cstdint>
#include <filesystem>

#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

enum class ImageFormat : std::uint8_t { kPng, kPgm };

// Renders a simulation into `folder`/mav0, in EuRoC's layout with ground truth. That appears only
// once it is whole. The calibration files leave out the clock offset, which they have no key for.
//
// Throws InputError if `folder` already holds a sequence.
void WriteSimulatedSequence(SimulationOptions options, ImageFormat format,
                            const std::filesystem::path& folder);

}  // namespace marvio
