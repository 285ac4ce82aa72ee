#pragma once

#include <string>
#include <vector>

#include "marvio/tools/run/run_input.h"

namespace marvio {

// Where one sensor left out samples, judged by its own usual rate.
struct StreamGaps {
  std::string sensor;  // the name of its folder
  int count = 0;
  double longest = 0;  // s
};

// One entry for the IMU and one for each camera in use, over the time that the run's frames span.
std::vector<StreamGaps> FindGaps(const RunInput& input);

}  // namespace marvio
