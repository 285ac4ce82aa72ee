#pragma once

#include <deque>

#include "marvio/estimator/sliding/slide.h"

// A prior is linear, and cannot follow a scale, gravity or bias that turns out to be different.
// Keeping the last departures makes it possible to take them back and marginalize them again.

namespace marvio {

// Undoes the MarginOld() calls that gave `departures`, which are the latest, oldest first. Their
// frames and measurements return, and all that the earlier prior does not hold is unpinned.
void Reopen(Window& window, const std::deque<MarginalizationRecord>& departures);

// Whether the estimate has left the point at which `departures` were linearized.
bool HasMovedSince(const Window& window, const std::deque<MarginalizationRecord>& departures);

}  // namespace marvio
