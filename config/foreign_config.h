#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "marvio/config/config.h"

// The configs of other estimators, as marvio's.

namespace marvio {

// The calibration in a config of OpenVINS, OKVIS or ORB-SLAM3, the options that have a counterpart,
// and a note that names those. Empty for any other file.
std::optional<Config> ReadForeignConfig(const YamlNode& root);

// The default options, for as many cameras as `calibration` has.
Config ConfigForRig(CalibrationParts calibration);

// Sets marvio's option `key`, and refuses a value out of its range in the name of `entry`.
void SetCounterpart(const YamlNode& entry, std::string_view key, const std::string& value,
                    Config& config);

}  // namespace marvio
