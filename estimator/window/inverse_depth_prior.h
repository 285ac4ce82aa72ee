#pragma once

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// A weak pull of landmarks' inverse distances towards `mean`. It steadies the solve where the
// baseline is too short, and never enters the prior. A weight is 1 / sigma; zero is no pull.
struct InverseDepthPrior {
  [[nodiscard]] double WeightOf(const Landmark& landmark) const {
    return landmark.depth_prior_share *
           (landmark.has_depth ? weight_with_depth : weight_without_depth);
  }

  double mean = 0;
  double weight_without_depth = 0;
  double weight_with_depth = 0;
};

// The pull on depths for an ordinary solve. While the scale is open, all landmarks together also
// pull weakly towards the guessed depth, since noise would drive a free scale anywhere.
InverseDepthPrior InverseDepthPriorFor(const Window& window, const VisionOptions& options,
                                       bool scale_is_open);

}  // namespace marvio
