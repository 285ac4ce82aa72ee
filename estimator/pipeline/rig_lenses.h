#pragma once

#include <memory>
#include <span>
#include <vector>

#include "marvio/estimator/window/window.h"
#include "marvio/frontend/feature_observation.h"

namespace marvio {

// Turns the tracker's features into the window's observations, with the intrinsics as they were
// estimated when it was made.
class RigLenses {
 public:
  explicit RigLenses(const CalibrationStates& calibration);

  // Inverting a lens is slow, and most frames need only pixels. With directions, features that no
  // lens explains are left out.
  [[nodiscard]] std::vector<Observation> Observe(std::span<const FeatureObservation> features,
                                                 FrameId frame, bool with_directions) const;

 private:
  std::vector<std::shared_ptr<const Camera>> lenses_;
};

}  // namespace marvio
