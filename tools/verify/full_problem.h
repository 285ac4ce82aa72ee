#pragma once

#include <optional>
#include <span>

#include "marvio/estimator/window/inverse_depth_prior.h"

// A window's problem in its plainest form: one factor for each measurement, every landmark a
// variable, every Jacobian at the current value. It takes none of the estimator's short cuts, and
// so can judge them.

namespace marvio {

// Unpins all blocks and moves them to the least cost, with the origin held. Returns the joint
// covariance of `wanted` there, or nothing if the problem has no single solution.
std::optional<Eigen::MatrixXd> SolveInFull(Window& window, const InverseDepthPrior& pull,
                                           std::span<const BlockId> wanted);

}  // namespace marvio
