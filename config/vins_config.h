#pragma once

#include "marvio/config/config.h"

namespace marvio {

// A VINS-Mono or VINS-Fusion config: its calibration, the options that have a counterpart, and a
// note that lists the keys that have none.
Config ReadVinsConfig(const YamlNode& root);

}  // namespace marvio
