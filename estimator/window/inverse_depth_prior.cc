#include "marvio/estimator/window/inverse_depth_prior.h"

#include <cmath>

namespace marvio {

double InverseDepthPrior::ErrorOf(const Landmark& landmark, const Window& window) const {
  const double weight = WeightOf(landmark);
  if (weight == 0) return 0;
  const Block& pose = window.FrameOf(landmark.observations.front().frame).pose;
  return weight *
         (landmark.chart.InverseDistance(landmark.block.data(), PositionOf(pose.data())) - mean);
}

InverseDepthPrior InverseDepthPriorFor(const Window& window, const VisionOptions& options,
                                       bool scale_is_open) {
  if (!scale_is_open) {
    return {window.typical_inverse_depth(), 1 / window.typical_inverse_depth(), 0};
  }
  // All landmarks together weigh as one guess of the scale with this relative sigma. However wrong
  // the guess, its force stays bounded, so that real acceleration overrules it.
  constexpr double kGuessSigma = 0.25;
  const double guess = 1 / options.scene_depth;
  const double typical = window.typical_inverse_depth();
  const auto count = static_cast<double>(window.landmarks().size() + 1);
  return {guess, 1 / guess,
          1 / (kGuessSigma * std::sqrt(count * typical * std::max(typical, guess)))};
}

}  // namespace marvio
