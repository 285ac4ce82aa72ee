#pragma once

#include <optional>
#include <span>

#include "marvio/estimator/window/inverse_depth_prior.h"

// A window's solution with none of the estimator's short cuts, so that it can judge them.

namespace marvio {

// The joint covariance of `wanted` with the origin held, from a sparse Cholesky factorization of
// one factor for each measurement. Empty if the problem has no single solution.
std::optional<Eigen::MatrixXd> PlainCovariance(const Window& window,
                                               const InverseDepthPrior& depth_prior,
                                               std::span<const BlockId> wanted);

// Gives up all first estimates, solves the full formulation to the end, and returns that
// covariance.
std::optional<Eigen::MatrixXd> SolveInFull(Window& window, const InverseDepthPrior& depth_prior,
                                           std::span<const BlockId> wanted);

}  // namespace marvio
