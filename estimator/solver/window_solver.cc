#include "marvio/estimator/solver/window_solver.h"

#include "marvio/estimator/solver/reduced_system.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/estimator/window/window_factors.h"

namespace marvio {

SolveSummary Solve(Window& window, const SolveOptions& options) {
  window.Refresh();
  if (options.formulation == Formulation::kCondensed) return SolveCondensed(window, options);
  const std::optional<int> iterations = SolveFull(window, options);
  if (!iterations) return {};
  // ceres::Covariance would cost many times the solve.
  return {true, *iterations, StateInformation(window, options.depth_prior)};
}

double TotalCost(const Window& window, const InverseDepthPrior& depth_prior) {
  return ReducedSystem::CostAt(window, depth_prior) + CostOf(StateFactors(window), window.Lookup());
}

Information StateInformation(const Window& window, const InverseDepthPrior& depth_prior) {
  return ReducedSystem(window, depth_prior).With(StateFactors(window), window);
}

std::optional<Marginals> AnchoredMarginals(const Information& information) {
  return Marginals::Of(WithOriginHeld(information));
}

}  // namespace marvio
