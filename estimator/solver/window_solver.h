#pragma once

#include <optional>

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/inverse_depth_prior.h"
#include "marvio/marginalization/marginals.h"

namespace marvio {

// Work is counted and never timed, so that a run repeats exactly. The unit of effort is what one
// observation adds to one iteration. This much is some three times an ordinary keyframe's solve,
// and is what a frame may spend on solving.
inline constexpr double kEffortOfAFrame = 15000;
// A frame that only goes on with a start or a conflict has more to spare.
inline constexpr double kEffortAtOnce = 1.7 * kEffortOfAFrame;

// A solve that leaves more than this to gain has not converged: the optimum is some 5 sigmas away.
inline constexpr double kMostGainLeft = 12;

struct SolveOptions {
  int max_iterations = 1;
  // It has converged when a step lowers the cost by less. A step of one sigma lowers it by 1/2.
  double tolerance = 0;
  Gauge gauge = Gauge::kAnchored;
  InverseDepthPrior depth_prior;
  bool scale_may_jump = false;  // if so, the condensed form fits landmarks anew after each step
  Formulation formulation = Formulation::kCondensed;
  // The condensed form begins no second iteration that is likely to go beyond this.
  double max_effort = HUGE_VAL;
  double last_fraction = 1;  // that of a solve which this one continues
};

struct SolveSummary {
  bool usable = false;
  int iterations = 0;
  Information information;  // on all states, at the last linearization
  // What the last step would have gained beyond the part of it that could be taken, or what is
  // likely left for a step that there was no effort for.
  double gain_left = 0;
  double effort = 0;
  double last_fraction = 1;    // of the last step, that could be taken
  bool was_cut_short = false;  // by max_effort
};

// Moves the window's states and landmarks towards the least cost, and never to a clearly higher
// one. The two formulations minimize the same factors, and differ in what they hand to Ceres.
SolveSummary Solve(Window& window, const SolveOptions& options);

// The window as one ceres::Problem, with a residual block for each measurement. Returns the
// number of iterations, or nothing if Ceres failed.
std::optional<int> SolveFull(Window& window, const SolveOptions& options);

// Each iteration eliminates the landmarks, lets Ceres step the states under the result and the
// other factors, and finds the landmarks' step from that.
SolveSummary SolveCondensed(Window& window, const SolveOptions& options);

// The sum of all factors' costs, up to a constant that depends on the prior alone.
double TotalCost(const Window& window, const InverseDepthPrior& depth_prior);

// What the prior and all factors say of the states, with the landmarks integrated out.
Information StateInformation(const Window& window, const InverseDepthPrior& depth_prior);

// Covariances relative to the origin. Empty if the information is singular.
std::optional<Marginals> AnchoredMarginals(const Information& information);

}  // namespace marvio
