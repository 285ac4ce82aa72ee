#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "marvio/estimator/user_factor.h"
#include "marvio/marginalization/block.h"

// What stands between an application's factor and the window.

namespace marvio {

// Throws std::invalid_argument unless the factor names different states, one for each block of its
// cost function and of that block's size.
void CheckFactorShape(const UserFactor& factor);

// Throws std::invalid_argument if the residual changes when the world is shifted or turned about z.
// `blocks` hold the states that the factor names. A cost function that refuses them passes.
void CheckFactorGauge(const UserFactor& factor, std::span<const Block> blocks);

// The same factor, but it lets no exception into the solver, which could not finish its frame. The
// first one is described in `faults`, and from then on the factor has no weight.
UserFactor Guarded(const UserFactor& factor, std::shared_ptr<std::vector<std::string>> faults);

}  // namespace marvio
