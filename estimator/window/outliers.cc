#include "marvio/estimator/window/outliers.h"

#include "marvio/estimator/window/camera_poses.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr int kMostStrikes = 2;
constexpr int kTracksToSpare = 25;

// Slightly negative is a distant point and noise; clearly negative is behind the camera.
bool DepthIsPossible(const Landmark& landmark, double typical) {
  return landmark.inverse_depth() < 1 / kNearestDepth &&
         landmark.inverse_depth() > -4 * landmark.inverse_depth_sigma - 0.05 * typical;
}

struct TrackFit {
  bool lost_frame = false;  // one lost all that it saw of the landmark
  // Of the observations that are left.
  double chi_square = 0;
  double degrees = 0;
};

// If only the second camera's match was wrong, the track itself is sound.
TrackFit RemoveOutliers(const CameraPoses& poses, double threshold, Landmark& landmark) {
  FrameId last_good = -1;
  TrackFit fit{.degrees = landmark.in_prior ? 0.0 : -kLandmarkSize};
  std::erase_if(landmark.observations, [&](const Observation& observation) {
    const double squared = poses.Error(landmark.Point(), observation).squaredNorm();
    const bool good = squared <= threshold * threshold;
    if (good) {
      last_good = observation.frame;
      fit.chi_square += squared;
      fit.degrees += 2;
    }
    fit.lost_frame |= last_good != observation.frame;
    return !good;
  });
  return fit;
}

void Reject(Landmark& landmark) {
  landmark.observations.clear();
  landmark.rejected = true;
}

// A track that slides, or lies on something that moves slowly, errs too little in any one frame to
// be an outlier there. It shows in its chi-square, judged by that of the other tracks.
void RejectStrays(const std::map<LandmarkId, TrackFit>& fits, Window& window,
                  std::vector<TrackId>& bad_tracks) {
  constexpr double kFewestDegrees = 3;
  constexpr std::size_t kFewestTracks = 10;
  constexpr double kMeanPerMedian = 1.3;
  constexpr double kLeastVariance = 0.1;
  constexpr double kStraySigmas = 5;
  std::vector<double> variances;
  for (const auto& [id, fit] : fits) {
    if (fit.degrees >= kFewestDegrees) variances.push_back(fit.chi_square / fit.degrees);
  }
  if (variances.size() < kFewestTracks) return;
  const double variance = std::max(kLeastVariance, kMeanPerMedian * Median(std::move(variances)));
  window.EditLandmarks([&](Landmark& landmark) {
    const auto found = fits.find(landmark.block.id().index);
    if (found == fits.end() || found->second.degrees <= 0) return;
    const TrackFit& fit = found->second;
    if (fit.chi_square < variance * (fit.degrees + kStraySigmas * std::sqrt(2 * fit.degrees))) {
      return;
    }
    if (landmark.SeenBy(window.frames().back().id)) bad_tracks.push_back(landmark.track);
    Reject(landmark);
  });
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
    const bool fits = DepthIsPossible(landmark, window.typical_inverse_depth()) &&
                      poses.Error(landmark.Point(), landmark.LastLead()).norm() <= threshold;
    outliers += fits ? 0 : 1;
  }
  return static_cast<double>(outliers) / (seen + kPresumedInliers);
}

double PredictionError(const Window& window, std::span<const Observation> observations) {
  constexpr std::size_t kFewestKnown = 5;
  constexpr std::size_t kEnoughKnown = 40;
  const CameraPoses poses(window);
  std::vector<double> errors;
  for (const Observation& observation : observations) {
    const Landmark* landmark = window.LandmarkOf(observation.track);
    if (landmark == nullptr || !landmark->Counts()) continue;
    errors.push_back(poses.Error(landmark->Point(), observation).norm());
    if (errors.size() == kEnoughKnown) break;
  }
  return errors.size() < kFewestKnown ? 0 : Median(std::move(errors));
}

OutlierSummary RejectOutliers(Window& window, double threshold) {
  const CameraPoses poses(window);
  const FrameId newest = window.frames().back().id;
  OutlierSummary summary;
  std::map<LandmarkId, TrackFit> fits;
  window.EditLandmarks([&](Landmark& landmark) {
    if (!landmark.Counts()) return;
    const bool was_seen = landmark.SeenBy(newest);
    const int camera = was_seen ? landmark.LastLead().camera : 0;
    const TrackFit fit = RemoveOutliers(poses, threshold, landmark);
    landmark.strikes = fit.lost_frame ? landmark.strikes + 1 : 0;
    // Among so few observations there is no telling which one was wrong.
    const bool too_short = fit.lost_frame && !landmark.in_prior && landmark.observations.size() < 3;
    if (landmark.strikes >= kMostStrikes || too_short ||
        !DepthIsPossible(landmark, window.typical_inverse_depth())) {
      Reject(landmark);
      if (was_seen) summary.bad_tracks.push_back(landmark.track);
    } else {
      fits.emplace_hint(fits.end(), landmark.block.id().index, fit);
    }
    const bool fits_newest = landmark.SeenBy(newest) && landmark.LastLead().camera == camera;
    if (was_seen) ++(fits_newest ? summary.inliers : summary.outliers);
  });
  // Where tracks are scarce, one that slides is better than none.
  if (summary.inliers >= kTracksToSpare) RejectStrays(fits, window, summary.bad_tracks);
  return summary;
}

}  // namespace marvio
