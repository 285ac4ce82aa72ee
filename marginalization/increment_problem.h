#pragma once

#include "marvio/marginalization/linearized_factors.h"

namespace marvio {

// First-estimate Jacobians are not the cost's gradient, so near the minimum a good step may raise
// the cost by this much.
inline constexpr double kHarmlessRise = 2;

struct Increment {
  Eigen::VectorXd step;  // in the layout that was solved for
  double gain = 0;       // by which it lowers the cost
};

// Takes one step of Ceres on `factors` plus the linear cost `linear`, over the blocks of `layout`.
// Other blocks are held constant. It returns the step, unless that failed, and changes no block.
//
// Ceres's time grows with the cube of the linear cost's size. So priors among the factors are
// merged into that, and the blocks that no other factor involves are eliminated beforehand.
//
// Ceres's parameters are increments to the blocks' current values. They lie side by side in the
// layout's order because Ceres orders blocks by address, and results would otherwise vary from run
// to run.
std::optional<Increment> SolveIncrement(const Layout& layout, const LinearizedFactors& factors,
                                        const Information& linear, const BlockLookup& lookup);

}  // namespace marvio
