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

// How far the newest frame's `observations`, which are not in the window yet, are from where its
// pose puts their landmarks: the median, in sigmas. Zero if too few landmarks are known.
double PredictionError(const Window& window, std::span<const Observation> observations);

// Removes observations with an error beyond `threshold` sigma, and the landmarks that keep having
// such, that lie at an impossible depth, or that fit far worse than the others.
OutlierSummary RejectOutliers(Window& window, double threshold);

}  // namespace marvio
