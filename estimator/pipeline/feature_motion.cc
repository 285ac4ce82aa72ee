#include "marvio/estimator/pipeline/feature_motion.h"

#include <tuple>

#include "marvio/frontend/quantile.h"

namespace marvio {

FeatureMotion MeasureMotion(std::span<const Observation> before, std::span<const Observation> after,
                            const FeatureDistance& distance) {
  const auto key = [](const Observation& seen) { return std::tie(seen.track, seen.camera); };
  std::vector<double> distances;
  distances.reserve(after.size());
  const Observation* last_match = nullptr;
  auto old = before.begin();
  for (const Observation& observation : after) {
    while (old != before.end() && key(*old) < key(observation)) ++old;
    if (old == before.end() || key(*old) != key(observation)) continue;
    if (last_match != nullptr && last_match->track == observation.track) continue;
    last_match = &observation;
    distances.push_back(distance(*old, observation));
  }
  const int shared = static_cast<int>(distances.size());
  return {shared, Median(std::move(distances))};
}

int CountTracks(std::span<const Observation> observations) {
  int count = 0;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    count += i == 0 || observations[i].track != observations[i - 1].track ? 1 : 0;
  }
  return count;
}

}  // namespace marvio
