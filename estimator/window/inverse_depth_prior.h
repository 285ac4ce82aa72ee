#pragma once

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// A weak prior that draws each landmark's inverse distance from its first frame towards `mean`. It
// steadies the solve where the baseline is too short, and never enters the marginalization prior.
// A weight is 1 / sigma; zero is none.
struct InverseDepthPrior {
  [[nodiscard]] double WeightOf(const Landmark& landmark) const {
    if (landmark.in_prior) return 0;
    return landmark.depth_prior_share *
           (landmark.has_depth ? weight_with_depth : weight_without_depth);
  }

  // In sigmas.
  [[nodiscard]] double ErrorOf(const Landmark& landmark, const Window& window) const;

  double mean = 0;
  double weight_without_depth = 0;
  double weight_with_depth = 0;
};

// All landmarks together weigh as one guess of the scale with this relative sigma.
inline constexpr double kGuessSigma = 0.25;

// That of an ordinary solve. While the scale is open, all landmarks together also lean towards the
// guessed depth, since noise would drive a free scale anywhere.
InverseDepthPrior InverseDepthPriorFor(const Window& window, const VisionOptions& options,
                                       bool scale_is_open);

}  // namespace marvio
