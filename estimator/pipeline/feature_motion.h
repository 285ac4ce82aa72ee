#pragma once

#include <functional>
#include <span>

#include "marvio/estimator/window/landmark.h"

namespace marvio {

struct FeatureMotion {
  int shared = 0;     // tracks that both frames see in the same camera
  double median = 0;  // of their distances
};

using FeatureDistance = std::function<double(const Observation& before, const Observation& after)>;

// How far features moved from one frame's observations to another's. A track counts once.
FeatureMotion MeasureMotion(std::span<const Observation> before, std::span<const Observation> after,
                            const FeatureDistance& distance);

int CountTracks(std::span<const Observation> observations);

}  // namespace marvio
