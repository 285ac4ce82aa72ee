#pragma once

#include <deque>

#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/options.h"
#include "marvio/estimator/pipeline/feature_motion.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// Tells rest from images, IMU and velocity together. Each alone is fooled: images by a distant
// scene, the IMU by steady motion, and the velocity by its own drift.
class RestDetector {
 public:
  explicit RestDetector(const RestOptions& options) : options_(options) {}

  // Whether the rig stood still up to the window's newest frame, a keyframe. `predicted` is that
  // frame's state, and null before there is an estimate.
  bool AtRest(const Window& window, std::span<const Observation> observations,
              const Estimate* predicted);

  // How far back a true AtRest() looked.
  [[nodiscard]] Nanoseconds StillFor() const {
    return recent_.back().stamp - recent_.front().stamp;
  }

  // The measurement that the rig stood still up to `window.frames()[index]`.
  [[nodiscard]] Measurement RestMeasurement(const Window& window, std::size_t index) const;

 private:
  struct Keyframe {
    Nanoseconds stamp;
    std::vector<Observation> observations;
  };

  [[nodiscard]] FeatureMotion MotionSince(const Keyframe& earlier) const;
  [[nodiscard]] bool ImagesAreStill(double pixel_noise) const;
  [[nodiscard]] bool MuchMoves(double pixel_noise) const;
  [[nodiscard]] bool ImagesCreep(double pixel_noise) const;
  [[nodiscard]] bool CouldBeStill(const Estimate& predicted, const Window& window) const;

  RestOptions options_;
  std::deque<Keyframe> earlier_;  // the seconds before
  std::deque<Keyframe> recent_;
};

}  // namespace marvio
