#include "marvio/estimator/solver/window_solver.h"

#include "marvio/estimator/solver/covariance.h"
#include "marvio/estimator/solver/reduced_system.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/estimator/window/window_factors.h"

namespace marvio {
namespace {

// By what a step of Gauss and Newton would gain.
bool IsFarFromOptimum(const Information& information, const Window& window) {
  const std::optional<Marginals> marginals = KeyframeMarginals(information, window);
  return marginals && marginals->CovarianceOf(information.gradient).value() / 2 > kMostGainLeft;
}

}  // namespace

SolveSummary Solve(Window& window, const SolveOptions& options) {
  window.Refresh();
  if (options.formulation == Formulation::kCondensed) return SolveCondensed(window, options);
  const std::optional<int> iterations = SolveFull(window, options);
  if (!iterations) return {};
  // ceres::Covariance would cost many times the solve.
  SolveSummary summary{true, *iterations, StateInformation(window, options.depth_prior)};
  // A trust region only creeps towards a scale that is far off, which would pass for a settled one.
  // PathStretch gets there.
  if (options.scale_may_jump && IsFarFromOptimum(summary.information, window)) {
    return SolveCondensed(window, options);
  }
  return summary;
}

double TotalCost(const Window& window, const InverseDepthPrior& depth_prior) {
  return ReducedSystem::CostAt(window, depth_prior) + CostOf(StateFactors(window), window.Lookup());
}

Information StateInformation(const Window& window, const InverseDepthPrior& depth_prior) {
  const std::vector<Factor> factors = StateFactors(window);
  return ReducedSystem(window, depth_prior).With({factors, window.Lookup()}, window);
}

std::optional<Marginals> AnchoredMarginals(const Information& information) {
  return Marginals::Of(WithOriginHeld(information));
}

}  // namespace marvio
