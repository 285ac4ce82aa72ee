#pragma once

#include <deque>

#include "marvio/estimator/window/window.h"

// A prior is linear, and cannot follow a scale, gravity or bias that turns out to be different.
// Keeping the last marginalizations makes it possible to take them back and make them again, as in
// DM-VIO (von Stumberg and Cremers, RA-L 2022).

namespace marvio {

// Undoes the MarginOld() calls that gave `history`, which are the latest, oldest first. Their
// frames and measurements return, and all that the earlier prior does not hold loses its first
// estimate.
void Reopen(Window& window, const std::deque<MarginalizationRecord>& history);

// Whether the estimate has left the point at which `history` were linearized.
bool HasMovedSince(const Window& window, const std::deque<MarginalizationRecord>& history);

}  // namespace marvio
