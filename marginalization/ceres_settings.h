#pragma once

#include <ceres/iteration_callback.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include "marvio/marginalization/block.h"

// How Ceres is set up for a window, in either formulation.

namespace marvio {

// Ends a solve after so many accepted steps, or at one that gains less than `tolerance`. Rejected
// steps do not count, so that Ceres shortens one that overshoots. But a step that barely raises the
// cost shows that the minimum is reached: first-estimate Jacobians allow no more.
class StopAfterSteps final : public ceres::IterationCallback {
 public:
  StopAfterSteps(int steps, double tolerance) : steps_left_(steps), tolerance_(tolerance) {}

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& summary) override;

  [[nodiscard]] int steps_left() const { return steps_left_; }

 private:
  int steps_left_;
  double tolerance_;
};

// For a problem that owns none of its cost functions, losses and manifolds.
ceres::Problem::Options BorrowingProblemOptions();

// Adds the block with its manifold, and as a constant if it is one or if it `is_held`.
void AddBlock(Block& block, bool is_held, ceres::Problem& problem);

// Levenberg-Marquardt that starts undamped, with a dense Schur complement on one thread.
ceres::Solver::Options GaussNewtonOptions(StopAfterSteps& stop);

}  // namespace marvio
