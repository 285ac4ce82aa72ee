#include "marvio/estimator/window/landmarks.h"

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// Depth counts as measured when its uncertainty is under this share of the scene's. The test is on
// the baseline and not on parallax, so that a distant landmark passes it too.
constexpr double kMeasuredDepth = 0.2;
constexpr double kNearestDepth = 0.05;  // m
constexpr int kMostStrikes = 2;
constexpr std::size_t kFewestForDepth = 10;

Eigen::Vector3d WorldDirection(const CameraPose& view, const Observation& observation) {
  return view.camera_from_world.transpose() * observation.bearing.direction;
}

// The inverse variance of a direction, for each square radian.
double AngularWeight(const Observation& observation) {
  return observation.bearing.whitener.squaredNorm() / 2;
}

// Parallax is rho times the spread of the cameras across the line of sight.
double InverseDepthSigma(const CameraPoses& views, const Landmark& landmark) {
  const Observation& first = landmark.observations.front();
  const Eigen::Vector3d sight = WorldDirection(views[first], first);
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  double squares = 0;
  for (const Observation& observation : landmark.observations) {
    const Eigen::Vector3d across = sight.cross(views[observation].position - views[first].position);
    sum += across;
    squares += across.squaredNorm();
  }
  const double spread =
      squares - sum.squaredNorm() / static_cast<double>(landmark.observations.size());
  return 1 / std::sqrt(std::max(AngularWeight(first) * spread, 1e-12));
}

// The rho along the first ray for which the others pass closest, drawn to `typical` where they
// cannot tell.
double FitInverseDepth(const CameraPoses& views, const Landmark& landmark, double typical) {
  const Observation& first = landmark.observations.front();
  const Eigen::Vector3d sight = WorldDirection(views[first], first);
  double hessian = 1 / (typical * typical);
  double gradient = hessian * typical;
  for (const Observation& observation : landmark.observations) {
    const Eigen::Vector3d seen = WorldDirection(views[observation], observation);
    const Eigen::Vector3d baseline =
        seen.cross(views[observation].position - views[first].position);
    hessian += AngularWeight(observation) * baseline.squaredNorm();
    gradient += AngularWeight(observation) * baseline.dot(seen.cross(sight));
  }
  return std::clamp(gradient / hessian, 0.0, 1 / kNearestDepth);
}

// Inverse depth has no upper bound, so under the full pull a few points at the camera's feet would
// outweigh the IMU and stretch the path. Nearness counts against the others, and so holds at any
// scale.
void SpareNearLandmarks(Window& window) {
  constexpr double kNear = 3;  // times the scene's inverse depth
  std::vector<double> inverse_depths;
  for (const auto& [id, landmark] : window.landmarks) {
    if (landmark.Counts()) inverse_depths.push_back(landmark.block.data()[2]);
  }
  const double near =
      kNear * std::max(Median(std::move(inverse_depths)), window.typical_inverse_depth);
  for (auto& [id, landmark] : window.landmarks) {
    const double share = near / std::max(near, landmark.block.data()[2]);
    landmark.depth_prior_share = share * share;
  }
}

// Slightly negative is a distant point and noise; clearly negative is behind the camera.
bool DepthIsPossible(const Landmark& landmark, double typical) {
  const double inverse_depth = landmark.block.data()[2];
  return inverse_depth < 1 / kNearestDepth &&
         inverse_depth > -4 * landmark.inverse_depth_sigma - 0.05 * typical;
}

// Returns whether a frame lost all that it saw of the landmark. If only the second camera's match
// was wrong, the track itself is sound.
bool RemoveOutliers(const CameraPoses& views, double threshold, Landmark& landmark) {
  FrameId last_good = -1;
  bool track_failed = false;
  std::erase_if(landmark.observations, [&](const Observation& observation) {
    Eigen::Vector2d error;
    const bool good = Reproject(views[observation], landmark.chart, landmark.block.data(),
                                observation.bearing, error, nullptr) &&
                      error.squaredNorm() <= threshold * threshold;
    if (good) last_good = observation.frame;
    track_failed = track_failed || last_good != observation.frame;
    return !good;
  });
  return track_failed;
}

void EraseEmptyLandmarks(Window& window) {
  for (auto next = window.landmarks.begin(); next != window.landmarks.end();) {
    const auto& [id, landmark] = *next++;
    if (landmark.observations.empty() && !landmark.in_prior) EraseLandmark(window, id);
  }
}

void EndTrack(Window& window, const Landmark& landmark) {
  const auto link = window.landmark_of_track.find(landmark.track);
  if (link != window.landmark_of_track.end() && link->second == landmark.block.id().index) {
    window.landmark_of_track.erase(link);
  }
}

}  // namespace

void AddObservations(Window& window, std::span<const SightLine> sightings) {
  window.frames.back().sightings = static_cast<int>(sightings.size());
  for (const SightLine& sighting : sightings) {
    const auto [link, is_new] =
        window.landmark_of_track.try_emplace(sighting.track, window.next_landmark);
    Landmark& landmark = window.landmarks[link->second];
    if (is_new) {
      landmark.track = sighting.track;
      landmark.block = Block({kLandmarkBlock, window.next_landmark++},
                             std::array<double, kLandmarkSize>{}, kLandmarkSize);
      landmark.observations.reserve(window.frames.size() * window.extrinsics.size() + 1);
    }
    landmark.observations.push_back({window.frames.back().id, sighting.camera, sighting.bearing});
  }
}

void DropObservations(Window& window, FrameId frame) {
  for (auto& [id, landmark] : window.landmarks) {
    std::erase_if(landmark.observations,
                  [frame](const Observation& observation) { return observation.frame == frame; });
  }
  EraseEmptyLandmarks(window);
}

void EraseLandmark(Window& window, LandmarkId id) {
  EndTrack(window, window.landmarks.at(id));
  window.landmarks.erase(id);
}

void PlaceLandmark(const CameraPoses& views, double inverse_depth, Landmark& landmark) {
  const Observation& first = landmark.observations.front();
  const Eigen::Vector3d sight = WorldDirection(views[first], first);
  const Eigen::Vector3d across = sight.unitOrthogonal();
  landmark.chart.origin = views[first].position;
  landmark.chart.axes << across, sight.cross(across), sight;
  landmark.block = Block(landmark.block.id(), std::array{0.0, 0.0, inverse_depth}, kLandmarkSize);
}

void Triangulate(Window& window) {
  const CameraPoses views(window);
  const double typical = window.typical_inverse_depth;
  for (auto& [id, landmark] : window.landmarks) {
    if (landmark.in_prior) continue;
    const bool had_depth = landmark.has_depth;
    landmark.inverse_depth_sigma = InverseDepthSigma(views, landmark);
    landmark.has_depth = landmark.inverse_depth_sigma < kMeasuredDepth * typical;
    if (landmark.Counts() && !(had_depth && landmark.has_depth)) {
      // At rest a fit finds only noise, and that would pull the poses apart to explain itself.
      const bool blind = !landmark.has_depth && window.frames.back().at_rest;
      PlaceLandmark(views, blind ? typical : FitInverseDepth(views, landmark, typical), landmark);
    }
  }
  SpareNearLandmarks(window);
}

std::optional<double> MedianInverseDepth(const Window& window) {
  const CameraPoses views(window);
  std::vector<double> inverse_depths;
  for (const auto& [id, landmark] : window.landmarks) {
    if (!landmark.has_depth || !landmark.SeenBy(window.frames.back().id)) continue;
    inverse_depths.push_back(InverseDistance(views[landmark.observations.back()], landmark.chart,
                                             landmark.block.data(), nullptr));
  }
  if (inverse_depths.size() < kFewestForDepth) return std::nullopt;
  return Median(std::move(inverse_depths));
}

bool SeesInStereo(const Window& window) {
  const FrameId newest = window.frames.back().id;
  std::size_t pairs = 0;
  for (const auto& [id, landmark] : window.landmarks) {
    const std::vector<Observation>& seen = landmark.observations;
    if (seen.size() > 1 && seen[seen.size() - 2].frame == newest) ++pairs;
  }
  return pairs >= kFewestForDepth;
}

OutlierSummary RejectOutliers(Window& window, double threshold) {
  const CameraPoses views(window);
  const FrameId newest = window.frames.back().id;
  OutlierSummary verdict;
  for (auto& [id, landmark] : window.landmarks) {
    if (!landmark.Counts()) continue;
    const bool was_seen = landmark.SeenBy(newest);
    const bool struck = RemoveOutliers(views, threshold, landmark);
    landmark.strikes = struck ? landmark.strikes + 1 : 0;
    // Among so few observations there is no telling which one was wrong.
    const bool too_short = struck && !landmark.in_prior && landmark.observations.size() < 3;
    if (landmark.strikes >= kMostStrikes || too_short ||
        !DepthIsPossible(landmark, window.typical_inverse_depth)) {
      landmark.observations.clear();
      EndTrack(window, landmark);
      if (was_seen) verdict.bad_tracks.push_back(landmark.track);
    }
    if (was_seen) ++(landmark.SeenBy(newest) ? verdict.inliers : verdict.outliers);
  }
  EraseEmptyLandmarks(window);
  return verdict;
}

}  // namespace marvio
