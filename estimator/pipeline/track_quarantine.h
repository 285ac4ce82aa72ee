#pragma once

#include <map>
#include <span>
#include <vector>

#include "marvio/estimator/window/landmark.h"

namespace marvio {

// Keeps rejected tracks out of the window for a while. Another front end cannot be told to end
// them, and a point on a moving car would come back as a new landmark at every other keyframe.
class TrackQuarantine {
 public:
  void Add(std::span<const TrackId> rejected, Nanoseconds now);

  // The observations of the other tracks, or of all if few others are left.
  std::vector<Observation> Admit(std::span<const Observation> observations, Nanoseconds now);

 private:
  std::map<TrackId, Nanoseconds> rejected_at_;
};

}  // namespace marvio
