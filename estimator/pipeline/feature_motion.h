#pragma once

#include <span>
#include <vector>

#include "marvio/factors/vision/projection.h"
#include "marvio/frontend/feature_observation.h"

namespace marvio {

// A feature observation, past the camera model. Lists of them are sorted by track, then camera.
struct SightLine {
  TrackId track = 0;
  int camera = 0;
  Bearing bearing;
};

struct FeatureMotion {
  int shared = 0;     // tracks that both frames see in the same camera
  double median = 0;  // rad
};

// How far features moved from `before` to `after`, once the directions of `after` are turned by
// their camera's entry in `before_from_after`. With no entries they are not turned.
FeatureMotion MeasureMotion(std::span<const SightLine> before, std::span<const SightLine> after,
                            std::span<const Eigen::Matrix3d> before_from_after = {});

int CountTracks(std::span<const SightLine> sightings);

}  // namespace marvio
