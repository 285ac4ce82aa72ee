#pragma once

#include <optional>

#include "marvio/estimator/pipeline/feature_motion.h"
#include "marvio/estimator/window/window.h"

// A landmark's life in the window: seen, triangulated, checked.

namespace marvio {

// Adds what the newest frame sees. A track with no landmark starts one.
void AddObservations(Window& window, std::span<const SightLine> sightings);

// Removes what one frame saw, and the landmarks that this leaves empty.
void DropObservations(Window& window, FrameId frame);

// Forgets a landmark. If its track goes on, that starts a new one.
void EraseLandmark(Window& window, LandmarkId id);

// Puts a landmark on the ray of its first observation, in a fresh chart.
void PlaceLandmark(const CameraPoses& views, double inverse_depth, Landmark& landmark);

// Decides for each landmark outside the prior whether its baseline measures its depth, and
// triangulates those whose depth was not known before. Also sets their shares of the depth pull.
void Triangulate(Window& window);

// Of the landmarks that have depth and that the newest frame sees; empty if those are too few.
std::optional<double> MedianInverseDepth(const Window& window);

// Whether the newest frame sees enough landmarks in both cameras.
bool SeesInStereo(const Window& window);

struct OutlierSummary {
  int inliers = 0;  // landmarks that the newest frame sees where expected
  int outliers = 0;
  std::vector<TrackId> bad_tracks;  // to be ended
};

// Removes observations with an error beyond `threshold` sigma, and the landmarks that keep having
// such or that lie at an impossible depth.
OutlierSummary RejectOutliers(Window& window, double threshold);

}  // namespace marvio
