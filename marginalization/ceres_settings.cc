#include "marvio/marginalization/ceres_settings.h"

#include "marvio/marginalization/increment_problem.h"

namespace marvio {

ceres::CallbackReturnType StopAfterSteps::operator()(const ceres::IterationSummary& summary) {
  if (summary.iteration == 0) return ceres::SOLVER_CONTINUE;
  const bool done = summary.step_is_successful
                        ? --steps_left_ == 0 || summary.cost_change < tolerance_
                        : summary.step_is_valid && summary.cost_change > -kHarmlessRise;
  return done ? ceres::SOLVER_TERMINATE_SUCCESSFULLY : ceres::SOLVER_CONTINUE;
}

ceres::Problem::Options BorrowingProblemOptions() {
  ceres::Problem::Options options;
  options.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  options.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  options.manifold_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  options.disable_all_safety_checks = true;
  return options;
}

void AddBlock(Block& block, bool is_held, ceres::Problem& problem) {
  problem.AddParameterBlock(block.data(), block.size(),
                            const_cast<ceres::Manifold*>(block.manifold()));
  if (block.constant() || is_held) problem.SetParameterBlockConstant(block.data());
}

ceres::Solver::Options GaussNewtonOptions(StopAfterSteps& stop) {
  constexpr int kMostRejections = 10;
  ceres::Solver::Options solver;
  solver.linear_solver_type = ceres::DENSE_SCHUR;
  solver.max_num_iterations = stop.steps_left() + kMostRejections;
  solver.callbacks.push_back(&stop);
  solver.logging_type = ceres::SILENT;
  // Global position is some 1e8 times softer than the step from one frame to the next, and the
  // usual damping would freeze it.
  solver.initial_trust_region_radius = 1e13;
  solver.function_tolerance = 1e-12;
  solver.parameter_tolerance = 1e-12;
  return solver;
}

}  // namespace marvio
