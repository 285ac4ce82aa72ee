#pragma once

#include <optional>

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/inverse_depth_prior.h"
#include "marvio/marginalization/marginals.h"

namespace marvio {

struct SolveOptions {
  int max_iterations = 1;
  // It has converged when a step lowers the cost by less. A step of one sigma lowers it by 1/2.
  double tolerance = 0;
  Gauge gauge = Gauge::kAnchored;
  InverseDepthPrior pull;
  bool scale_may_jump = false;  // so landmarks are fitted anew after each step
};

struct SolveSummary {
  bool usable = false;
  int iterations = 0;
  Information information;  // on all states, at the last linearization
};

// Moves the window's states and landmarks towards the least cost. Each iteration eliminates the
// landmarks, lets Ceres step the states under the result and the motion factors, and finds the
// landmarks' step from that.
SolveSummary Solve(Window& window, const SolveOptions& options);

// What the prior and all factors say of the states, with the landmarks integrated out.
Information StateInformation(const Window& window, const InverseDepthPrior& pull);

// Covariances relative to the origin. Empty if the information is singular.
std::optional<Marginals> AnchoredMarginals(const Information& information);

}  // namespace marvio
