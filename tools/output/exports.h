#pragma once

#include <filesystem>
#include <span>

#include "marvio/estimator/frame_result.h"

// What a run writes for other programs to show.

namespace marvio {

void WritePly(std::span<const MapPoint> points, const std::filesystem::path& file);

// Writes `stem`_hessian.mtx and `stem`_gradient.mtx in Matrix Market form, and `stem`_blocks.csv.
void WriteLinearSystem(const ExportedSystem& system, const std::filesystem::path& stem);

}  // namespace marvio
