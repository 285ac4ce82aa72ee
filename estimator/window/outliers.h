#pragma once

#include "marvio/estimator/window/window.h"

namespace marvio {

struct OutlierSummary {
  int inliers = 0;                  // landmarks that the newest frame sees where expected
  int outliers = 0;                 // and those that it sees elsewhere
  std::vector<TrackId> bad_tracks;  // for the front end to end
};

// Of the landmarks that the newest frame sees, those with an error there beyond `threshold` sigma.
double ShareOfOutliers(const Window& window, double threshold);

// Removes observations with an error beyond `threshold` sigma, and the landmarks that keep having
// such or that lie at an impossible depth.
OutlierSummary RejectOutliers(Window& window, double threshold);

}  // namespace marvio
