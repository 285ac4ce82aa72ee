#include "marvio/estimator/map/map_builder.h"

#include <algorithm>

#include "marvio/estimator/map/landmark_search.h"
#include "marvio/estimator/map/map_graph.h"
#include "marvio/estimator/map/pose_fit.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr std::size_t kFewestMapped = 10;  // features with a distance
// Two keyframes that are closer than both of these have about the same view.
constexpr double kSameViewDistance = 0.2;  // depths
constexpr double kSameViewAngle = 0.38;    // rad
// In observations solved. That is about a third of what a keyframe costs the odometry.
constexpr double kCreditPerKeyframe = 1000;
constexpr double kMostSolvesSaved = 3;
constexpr int kStepsAfterJump = 4;

// Zero if too few features have one.
double TypicalDistance(const RunKeyframe& keyframe) {
  std::vector<double> distances;
  for (const TrackObservation& seen : keyframe.observations) {
    if (seen.inverse_distance > 2 * seen.sigma) distances.push_back(1 / seen.inverse_distance);
  }
  return distances.size() < kFewestMapped ? 0 : Median(std::move(distances));
}

bool HaveSameView(const MapKeyframe& a, const MapKeyframe& b) {
  const Eigen::Isometry3d relative = a.MapFromCamera().inverse() * b.MapFromCamera();
  return relative.translation().norm() < kSameViewDistance * b.depth &&
         relative.linear()(2, 2) > std::cos(kSameViewAngle);
}

// A place that is not recognized may have changed its look, so it gets a few more keyframes.
bool IsNewView(const MapKeyframe& keyframe, bool has_matches, const Map& map) {
  constexpr int kMostOfOneView = 3;
  const auto is_same = [&](const MapKeyframe& other) { return HaveSameView(other, keyframe); };
  const auto count = std::ranges::count_if(map.keyframes, is_same);
  return count == 0 || (!has_matches && count < kMostOfOneView && !is_same(map.keyframes.back()));
}

// Adds to the newest keyframe.
void Observe(const MapMatch& match, const CameraView& view, Map& map) {
  MapKeyframe& keyframe = map.keyframes.back();
  if (const auto bearing = BearingOf(map, match, view, keyframe.map_from_imu)) {
    keyframe.observations.push_back({match.landmark, match.measured.pixel.cast<float>(), bearing});
  }
}

std::optional<MapLandmark> NewMapLandmark(const TrackObservation& seen, const MapImage& image) {
  const Eigen::Vector2d pixel = seen.pixel.cast<double>();
  const auto direction = image.view.Unproject(pixel, seen.inverse_distance);
  const auto patch = StoredPatch::Cut(image.image.smoothed(), seen.pixel);
  Camera::Jacobian jacobian;
  if (!direction || !patch || !image.view.Project(*direction, 0, &jacobian)) return std::nullopt;
  // The window's sigma leaves out the errors of its poses, and so those of the scale.
  const double sigma = std::hypot(2 * seen.sigma, 0.03 * seen.inverse_distance);
  return MapLandmark{.ray = {image.view.eye(), *direction},
                     .inverse_distance = seen.inverse_distance,
                     .sigma = sigma,
                     .patch = *patch,
                     .patch_axes = AxesOfPixels(jacobian),
                     .track = seen.track,
                     .measured = seen.inverse_distance,
                     .measured_sigma = sigma};
}

}  // namespace

void MapBuilder::Offer(const RunKeyframe& keyframe, const CalibrationStates& calibration,
                       Map& map) {
  chain_.Extend(keyframe);
  credit_ += kCreditPerKeyframe;
  const double depth = TypicalDistance(keyframe);
  if (!keyframe.placement || keyframe.image.empty() || depth == 0) return;
  const Placement& placement = *keyframe.placement;
  const RigCamera camera = CameraView(calibration, keyframe.frame.timing, 1).camera();
  MapKeyframe entry{.image_stamp = keyframe.image_stamp,
                    .map_from_imu = keyframe.PoseInMap(map, placement),
                    .imu_from_camera = camera.imu_from_camera,
                    .lens = camera.intrinsics,
                    .depth = depth,
                    .drift = placement.drift,
                    .time = keyframe.frame.stamp};

  // The keyframe that closes a loop is needed even where the map has its view: through it, the
  // way that has led there is tied to the older keyframes.
  constexpr Nanoseconds kLately = ToNanoseconds(10);
  const bool has_matches = !placement.matches.empty();
  const bool has_grown_lately =
      std::ssize(map.keyframes) > map.loaded && entry.time - map.keyframes.back().time < kLately;
  const bool closes_loop =
      has_matches && (needs_tie_ || (placement.has_jumped && has_grown_lately));
  if (!closes_loop && !IsNewView(entry, has_matches, map)) return;
  Insert(keyframe, std::move(entry), calibration, map);
  needs_tie_ = !has_matches;

  // A solve costs as much as the map is large. Each keyframe earns a little credit towards one, so
  // the mean cost stays the same. Only a jump cannot wait. Even without a loop, a solve levels the
  // keyframes that entered before the tilt was well known.
  observations_ += map.keyframes.back().observations.size();
  const bool is_urgent = closes_loop && placement.has_jumped;
  if (!is_urgent && credit_ < observations_) return;
  credit_ = std::min(credit_, kMostSolvesSaved * observations_) - observations_;
  SolveMap(map, is_urgent ? kStepsAfterJump : 1);
}

void MapBuilder::Insert(const RunKeyframe& keyframe, MapKeyframe entry,
                        const CalibrationStates& calibration, Map& map) {
  entry.since_previous = chain_.Cut();
  entry.first_pose = entry.map_from_imu;
  entry.up = keyframe.frame.State().world_from_imu.conjugate() * Eigen::Vector3d::UnitZ();
  entry.tilt_weight = 1 / std::sqrt(keyframe.tilt_variance);
  map.keyframes.push_back(std::move(entry));
  MapImage image(keyframe, calibration);
  for (const MapMatch& match : keyframe.placement.value().matches) {
    Observe(match, image.view, map);
  }
  AddTracks(keyframe, image, map);
  std::vector<Eigen::Vector2f> pixels;
  for (const MapObservation& seen : map.keyframes.back().observations) pixels.push_back(seen.pixel);
  map.keyframes.back().descriptors = image.Describe(pixels);
}

void MapBuilder::AddTracks(const RunKeyframe& keyframe, const MapImage& image, Map& map) {
  constexpr double kSameCorner = 8;  // pixels
  const std::vector<MapObservation> matched = map.keyframes.back().observations;
  for (const TrackObservation& seen : keyframe.observations) {
    if (seen.camera != 0) continue;
    if (const auto known = landmark_of_track_.find(seen.track); known != landmark_of_track_.end()) {
      Observe({known->second, seen.Measured()}, image.view, map);
      continue;
    }
    const bool is_known = std::ranges::any_of(matched, [&](const MapObservation& other) {
      return (other.pixel - seen.pixel).norm() < kSameCorner;
    });
    // Its distance must be good enough to predict it from the next keyframe's place.
    const bool has_distance = seen.sigma * map.keyframes.back().depth < 0.05;
    std::optional<MapLandmark> landmark =
        has_distance && !is_known ? NewMapLandmark(seen, image) : std::nullopt;
    if (!landmark) continue;
    landmark->host = std::ssize(map.keyframes) - 1;
    landmark_of_track_[seen.track] = std::ssize(map.landmarks);
    map.keyframes.back().observations.push_back({landmark_of_track_[seen.track], seen.pixel});
    map.landmarks.push_back(*landmark);
  }
}

}  // namespace marvio
