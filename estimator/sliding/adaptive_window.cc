#include "marvio/estimator/sliding/adaptive_window.h"

#include <algorithm>

namespace marvio {
namespace {

constexpr double kWellSeenDepth = 0.02;  // sigma, of the scene's inverse depth
constexpr int kFewWellSeen = 35;
constexpr int kManyWellSeen = 60;

}  // namespace

int AdaptedSize(int size, const Window& window, const WindowOptions& options) {
  const Frame& newest = window.frames().back();
  const auto well_seen = std::ranges::count_if(window.landmarks(), [&](const auto& entry) {
    const Landmark& landmark = entry.second;
    return landmark.SeenBy(newest.id) &&
           (landmark.in_prior ||
            landmark.inverse_depth_sigma < kWellSeenDepth * window.typical_inverse_depth());
  });
  // At rest a longer window would gain no parallax.
  if (well_seen > kManyWellSeen || newest.at_rest) {
    --size;
  } else if (well_seen < kFewWellSeen) {
    ++size;
  }
  return std::clamp(size, options.min_size, options.max_size);
}

}  // namespace marvio
