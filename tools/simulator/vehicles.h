#pragma once

#include "marvio/tools/simulator/motion.h"

// The motions of the platforms that leave the room. Each heads along a winding route, over ground
// that is level at z = 0.

namespace marvio {

Motion CarMotion(std::uint64_t seed);
Motion GroundRobotMotion(std::uint64_t seed);
Motion SurveyMotion(std::uint64_t seed);

}  // namespace marvio
