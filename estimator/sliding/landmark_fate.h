#pragma once

#include <vector>

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// What becomes of landmarks when the oldest frame leaves. One that is in neither list only loses
// that frame's observation, whose information is given up.
struct LandmarkFates {
  // In the prior from now on. Only the oldest frame's observations go with that frame.
  std::vector<LandmarkId> kept;
  // Integrated out with all their observations.
  std::vector<LandmarkId> marginalized;
};

LandmarkFates ChooseFates(const Window& window, const PriorOptions& options);

}  // namespace marvio
