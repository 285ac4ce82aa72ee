#pragma once

#include <map>

#include "marvio/estimator/window/window.h"

namespace marvio {

// While the scale is open, a step that gains next to nothing may stretch the path by a third, and
// move a fast rig's cameras by many metres. Inverse depths do not follow that linearly, and would
// all look like outliers. This moves each landmark with the frame that first saw it, and stretches
// its distance as the path was stretched.
class PathStretch {
 public:
  // Before the states move.
  explicit PathStretch(const Window& window);

  // After they have moved. It leaves the landmarks whose chart the prior or a first estimate holds.
  void CarryLandmarks(Window& window) const;

  // Puts the charts back, for a step that is not taken.
  void Undo(Window& window) const;

 private:
  struct Place {
    LandmarkChart chart;
    Block block;
  };

  [[nodiscard]] double FactorOf(const Window& window) const;

  std::map<FrameId, NavState> states_;
  std::map<LandmarkId, Place> landmarks_;
};

}  // namespace marvio
