#include "marvio/estimator/window/inverse_depth_prior.h"

#include <algorithm>
#include <cmath>

namespace marvio {
namespace {

// Where no depth is measured, the prior is all that keeps the rig from drifting. Elsewhere it need
// only keep a landmark finite. More would pull on the scale, since those that are hard to measure
// are not at the typical depth.
double NeedOfPrior(const Window& window) {
  constexpr double kEnoughMeasured = 20;
  constexpr double kLeastNeed = 0.1;
  const auto measured = std::ranges::count_if(window.landmarks(), [&](const auto& entry) {
    const Landmark& landmark = entry.second;
    return landmark.SeenBy(window.frames().back().id) && landmark.has_depth &&
           landmark.inverse_depth() > 3 * landmark.inverse_depth_sigma;
  });
  return std::max(kLeastNeed, 1 - static_cast<double>(measured) / kEnoughMeasured);
}

}  // namespace

double InverseDepthPrior::ErrorOf(const Landmark& landmark, const Window& window) const {
  const double weight = WeightOf(landmark);
  if (weight == 0) return 0;
  const Block& pose = window.FrameOf(landmark.observations.front().frame).pose;
  return weight *
         (landmark.chart.InverseDistance(landmark.block.data(), PositionOf(pose.data())) - mean);
}

InverseDepthPrior InverseDepthPriorFor(const Window& window, const VisionOptions& options,
                                       bool scale_is_open) {
  const double need = NeedOfPrior(window);
  if (!scale_is_open) {
    return {window.typical_inverse_depth(), need / window.typical_inverse_depth(), 0};
  }
  // However wrong the guess, its force stays bounded, so that real acceleration overrules it.
  const double guess = 1 / options.scene_depth;
  const double typical = window.typical_inverse_depth();
  const auto count = static_cast<double>(window.landmarks().size() + 1);
  return {guess, need / guess,
          1 / (kGuessSigma * std::sqrt(count * typical * std::max(typical, guess)))};
}

}  // namespace marvio
