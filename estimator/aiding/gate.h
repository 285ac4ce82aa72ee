#pragma once

#include "marvio/estimator/sliding/sliding_window.h"

namespace marvio {

// The chi-square of three degrees of freedom that chance passes once in a thousand times.
inline constexpr double kGateChiSquare = 16.3;

// Whether a factor of three residuals agrees with the last solve, which did not have it. `stretch`
// is how far the whitened residual would move if the scale were off by all of itself. It matters
// where the scale is less certain than the linear covariance has it.
bool PassesGate(const Factor& factor, double stretch, const SlidingWindow& sliding);

// Whether the last solve gave a covariance with this block in it.
inline bool HasMarginalOf(BlockId block, const SlidingWindow& sliding) {
  return sliding.marginals() && sliding.marginals()->layout().Find(block) != nullptr;
}

}  // namespace marvio
