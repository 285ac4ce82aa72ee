#pragma once

#include <optional>

#include "marvio/estimator/depth_pull.h"
#include "marvio/estimator/options.h"

namespace marvio {

struct SolveOptions {
  int max_iterations = 1;
  // It has converged when a step lowers the cost by less. A step of one sigma lowers it by 1/2.
  double tolerance = 0;
  Gauge gauge = Gauge::kAnchored;
  DepthPull pull;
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
Information StateInformation(const Window& window, const DepthPull& pull);

// The joint covariance of `blocks` relative to the origin. Empty if the information is singular.
std::optional<Eigen::MatrixXd> AnchoredCovariance(const Information& information,
                                                  std::span<const BlockId> blocks);

// The relative uncertainty of the size of the window's path. Infinite if it has none.
double ScaleSigma(const Window& window, const Information& information);

}  // namespace marvio
