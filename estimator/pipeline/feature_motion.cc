#include "marvio/estimator/pipeline/feature_motion.h"

#include <tuple>

#include "marvio/frontend/quantile.h"

namespace marvio {

FeatureMotion MeasureMotion(std::span<const SightLine> before, std::span<const SightLine> after,
                            std::span<const Eigen::Matrix3d> before_from_after) {
  const auto key = [](const SightLine& sighting) {
    return std::tie(sighting.track, sighting.camera);
  };
  std::vector<double> angles;
  angles.reserve(after.size());
  const SightLine* last_match = nullptr;
  auto old = before.begin();
  for (const SightLine& sighting : after) {
    while (old != before.end() && key(*old) < key(sighting)) ++old;
    if (old == before.end() || key(*old) != key(sighting)) continue;
    if (last_match != nullptr && last_match->track == sighting.track) continue;
    last_match = &sighting;
    Eigen::Vector3d direction = sighting.bearing.direction;
    if (!before_from_after.empty()) direction = before_from_after[sighting.camera] * direction;
    angles.push_back((direction - old->bearing.direction).norm());
  }
  const int shared = static_cast<int>(angles.size());
  return {shared, Median(std::move(angles))};
}

int CountTracks(std::span<const SightLine> sightings) {
  int count = 0;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    count += i == 0 || sightings[i].track != sightings[i - 1].track ? 1 : 0;
  }
  return count;
}

}  // namespace marvio
