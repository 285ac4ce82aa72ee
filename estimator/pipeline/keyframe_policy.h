#pragma once

#include "marvio/estimator/options.h"
#include "marvio/estimator/pipeline/feature_motion.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// Picks the frames that stay in the window: by parallax, by lost tracks, and by time, so that no
// IMU interval grows without bound.
class KeyframePolicy {
 public:
  KeyframePolicy(const KeyframeOptions& options, double focal_length)
      : options_(options), focal_length_(focal_length) {}

  // Of the window's newest frame, whose second-newest is the last keyframe.
  [[nodiscard]] bool IsKeyframe(const Window& window, std::span<const SightLine> sightings) const;

  void SetKeyframe(std::span<const SightLine> sightings) {
    keyframe_.assign(sightings.begin(), sightings.end());
  }

 private:
  KeyframeOptions options_;
  double focal_length_;
  std::vector<SightLine> keyframe_;
};

}  // namespace marvio
