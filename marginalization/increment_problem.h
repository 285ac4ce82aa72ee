#pragma once

#include <span>

#include "marvio/marginalization/information.h"

namespace marvio {

// First-estimate Jacobians are not the cost's gradient, so near the minimum a good step may raise
// the cost by this much.
inline constexpr double kHarmlessRise = 2;

struct Increment {
  Eigen::VectorXd step;  // in the layout that was solved for; zero if no step lowered the cost
  double initial_cost = 0;
  double final_cost = 0;
  bool usable = false;
};

// Takes up to `steps` steps of Ceres on `factors` plus the linear rows of `linear`, over the blocks
// of `layout`; other blocks are held. It moves no block.
//
// Ceres sees increments to the blocks' current values. They lie side by side in the layout's order
// because Ceres orders blocks by address, and results would otherwise vary from run to run.
Increment SolveIncrement(const Layout& layout, std::span<const Factor> factors,
                         const SquareRoot& linear, const BlockLookup& lookup, int steps = 1);

}  // namespace marvio
