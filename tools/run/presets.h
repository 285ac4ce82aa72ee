#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "marvio/config/config.h"

// A preset is a file config/NAME.yaml. The build puts each into the program, so a copy of the
// program has them all wherever it is.

namespace marvio {

// In alphabetical order.
std::vector<std::string> PresetNames();

// Reads the file `name`. If there is none, NAME, NAME.yaml and config/NAME.yaml mean the preset.
// Throws InputError.
Config LoadConfigOrPreset(const std::filesystem::path& name);

}  // namespace marvio
