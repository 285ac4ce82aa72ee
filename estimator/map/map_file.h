#pragma once

#include <filesystem>

#include "marvio/estimator/map/map.h"

// A map on the disk. docs/map.md describes the format.

namespace marvio {

// Throws std::system_error.
void SaveMapFile(const Map& map, const std::filesystem::path& file);

// All of its keyframes count as loaded. Throws std::invalid_argument, with the file's name and the
// cause.
Map LoadMapFile(const std::filesystem::path& file);

}  // namespace marvio
