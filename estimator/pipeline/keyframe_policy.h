#pragma once

#include "marvio/estimator/options.h"
#include "marvio/estimator/pipeline/feature_motion.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// Picks the frames that stay in the window: by parallax, by lost tracks, and by time, so that no
// IMU interval grows without bound.
class KeyframePolicy {
 public:
  explicit KeyframePolicy(const KeyframeOptions& options) : options_(options) {}

  // Of the window's newest frame, whose second-newest is the last keyframe.
  [[nodiscard]] bool IsKeyframe(const Window& window,
                                std::span<const Observation> observations) const;

  // Whether that will look at the observations' directions.
  [[nodiscard]] bool AsksParallax(const Window& window) const;

  // Whether the frame must be solved at once, since its features are not where the IMU expects
  // them. `outlier` is in sigmas. It says so only a few times in a row, lest the window shrink to
  // nothing.
  [[nodiscard]] bool IsSurprise(const Window& window, std::span<const Observation> observations,
                                double outlier) const;

  // Whether the window has room for another such keyframe.
  [[nodiscard]] bool MayHurry(const Window& window) const;

  // Whether the features miss by twice as much as a surprise.
  [[nodiscard]] static bool IsFarOff(const Window& window,
                                     std::span<const Observation> observations, double outlier);

  void SetKeyframe(std::span<const Observation> observations) {
    keyframe_.assign(observations.begin(), observations.end());
  }

 private:
  KeyframeOptions options_;
  std::vector<Observation> keyframe_;
};

}  // namespace marvio
