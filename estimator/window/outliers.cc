#include "marvio/estimator/window/outliers.h"

#include "marvio/estimator/window/camera_poses.h"

namespace marvio {
namespace {

constexpr int kMostStrikes = 2;

// Slightly negative is a distant point and noise; clearly negative is behind the camera.
bool DepthIsPossible(const Landmark& landmark, double typical) {
  return landmark.inverse_depth() < 1 / kNearestDepth &&
         landmark.inverse_depth() > -4 * landmark.inverse_depth_sigma - 0.05 * typical;
}

// Returns whether a frame lost all that it saw of the landmark. If only the second camera's match
// was wrong, the track itself is sound.
bool RemoveOutliers(const CameraPoses& poses, double threshold, Landmark& landmark) {
  FrameId last_good = -1;
  bool track_failed = false;
  std::erase_if(landmark.observations, [&](const Observation& observation) {
    const bool good =
        poses.Error(landmark.Point(), observation).squaredNorm() <= threshold * threshold;
    if (good) last_good = observation.frame;
    track_failed = track_failed || last_good != observation.frame;
    return !good;
  });
  return track_failed;
}

}  // namespace

double ShareOfOutliers(const Window& window, double threshold) {
  constexpr int kPresumedInliers = 10;  // so that a few bad tracks among few are no large share
  const CameraPoses poses(window);
  int seen = 0;
  int outliers = 0;
  for (const auto& [id, landmark] : window.landmarks()) {
    if (!landmark.Counts() || !landmark.SeenBy(window.frames().back().id)) continue;
    ++seen;
    const bool fits =
        DepthIsPossible(landmark, window.typical_inverse_depth()) &&
        poses.Error(landmark.Point(), landmark.observations.back()).norm() <= threshold;
    outliers += fits ? 0 : 1;
  }
  return static_cast<double>(outliers) / (seen + kPresumedInliers);
}

OutlierSummary RejectOutliers(Window& window, double threshold) {
  const CameraPoses poses(window);
  const FrameId newest = window.frames().back().id;
  OutlierSummary summary;
  window.EditLandmarks([&](Landmark& landmark) {
    if (!landmark.Counts()) return;
    const bool was_seen = landmark.SeenBy(newest);
    const bool struck = RemoveOutliers(poses, threshold, landmark);
    landmark.strikes = struck ? landmark.strikes + 1 : 0;
    // Among so few observations there is no telling which one was wrong.
    const bool too_short = struck && !landmark.in_prior && landmark.observations.size() < 3;
    if (landmark.strikes >= kMostStrikes || too_short ||
        !DepthIsPossible(landmark, window.typical_inverse_depth())) {
      landmark.observations.clear();
      landmark.rejected = true;
      if (was_seen) summary.bad_tracks.push_back(landmark.track);
    }
    if (was_seen) ++(landmark.SeenBy(newest) ? summary.inliers : summary.outliers);
  });
  return summary;
}

}  // namespace marvio
