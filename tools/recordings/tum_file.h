#pragma once

#include <filesystem>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// The poses in one of a run's .tum files. Throws InputError.
std::vector<NavState> ReadTumFile(const std::filesystem::path& file);

}  // namespace marvio
