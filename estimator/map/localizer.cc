#include "marvio/estimator/map/localizer.h"

#include <glog/logging.h>

#include <algorithm>
#include <map>

#include "marvio/estimator/map/place_search.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/factors/geometry/isometry.h"

namespace marvio {
namespace {

// The odometry knows all that younger keyframes could tell, and knows it better.
constexpr double kYoungKeyframe = 10;  // s
constexpr std::size_t kFewestFound = 15;
constexpr double kLeastFoundShare = 0.1;
constexpr double kWellFoundShare = 0.25;
constexpr double kAbsenceBeforeLoop = 2;  // s

// The odometry's own variance counts from its first pose, and may even fall on the way back. So
// each keyframe adds some noise: a share of its step, and about as much as a solve moves a pose.
constexpr double kDriftPerWay = 0.003;
constexpr double kPositionJitter = 1e-3;  // m
constexpr double kYawJitter = 2e-4;       // rad
constexpr double kMapTiltSigma = 1e-3;    // rad

// The map's first so many.
int CountOldKeyframes(const Map& map, Nanoseconds now) {
  int count = std::ssize(map.keyframes);
  while (count > map.loaded && ToSeconds(now - map.keyframes[count - 1].time) < kYoungKeyframe) {
    --count;
  }
  return count;
}

int CommonestHost(const Map& map, const std::vector<MapMatch>& matches) {
  std::map<int, int> counts;
  for (const MapMatch& match : matches) ++counts[map.landmarks[match.landmark].host];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

// Those that the tracker still follows have told the odometry what they know.
std::vector<int> LandmarksToSeek(const Map& map, const RunKeyframe& keyframe,
                                 const Eigen::Isometry3d& map_from_camera) {
  const int old = CountOldKeyframes(map, keyframe.frame.stamp);
  std::vector<int> landmarks = LandmarksNear(map, map_from_camera);
  std::erase_if(landmarks, [&](int index) {
    const MapLandmark& landmark = map.landmarks[index];
    return landmark.host >= old || std::ranges::binary_search(keyframe.observations, landmark.track,
                                                              {}, &TrackObservation::track);
  });
  return landmarks;
}

// By more than FindLandmarks() can bridge.
bool HasJumped(const PoseBelief& before, const PoseFit& fit, const Map& map) {
  constexpr double kJumpAngle = 0.006;  // rad
  const auto moves_far = [&](const MapMatch& match) {
    const auto direction_from = [&](const Eigen::Isometry3d& pose) -> Eigen::Vector3d {
      return pose.linear().transpose() *
             map.SightOf(map.landmarks[match.landmark], pose.translation()).normalized();
    };
    return (direction_from(before.map_from_imu) - direction_from(fit.belief.map_from_imu)).norm() >
           kJumpAngle;
  };
  return 2 * std::ranges::count_if(fit.inliers, moves_far) > std::ssize(fit.inliers);
}

Loop DescribeLoop(const Map& map, int host, const PoseFit& fit, const PoseBelief& predicted) {
  const Eigen::Isometry3d& pose = fit.belief.map_from_imu;
  const Eigen::Quaterniond turn =
      YawBetween(StateAt(predicted.map_from_imu).world_from_imu, StateAt(pose).world_from_imu);
  return {map.keyframes[host].image_stamp,
          host < map.loaded,
          map.keyframes[host].map_from_imu.inverse() * pose,
          static_cast<int>(fit.inliers.size()),
          (pose.translation() - predicted.map_from_imu.translation()).norm(),
          Log(turn).z()};
}

}  // namespace

Drift Localizer::DriftOf(const PoseBelief& belief) const {
  return {landmarks_drift_.position + belief.covariance.topLeftCorner<3, 3>().trace(),
          landmarks_drift_.yaw + belief.covariance(5, 5)};
}

PoseBelief Localizer::Predict(const KeyframeRecord& record, const RunKeyframe& keyframe,
                              const Map& map) {
  const Drift& odometry_drift = keyframe.odometry_drift;
  const NavState& state = record.estimate.state;
  const Eigen::Isometry3d map_from_odometry = anchor_.MapFromOdometry(map);
  const Eigen::Vector3d step =
      map_from_odometry.linear() * (state.position - std::exchange(last_position_, state.position));
  const double noise = std::pow(kDriftPerWay * step.norm(), 2) + std::pow(kPositionJitter, 2);
  Eigen::Matrix<double, 6, 6> transition = decltype(transition)::Identity();
  transition.topRightCorner<3, 3>() = -Skew(step);
  covariance_ = transition * covariance_ * transition.transpose();
  covariance_.diagonal() +=
      Eigen::Vector<double, 6>(noise, noise, noise, 0, 0, std::pow(kYawJitter, 2));

  const Drift counted = counted_drift_.value_or(odometry_drift);
  PoseBelief belief{map_from_odometry * IsometryOf(state), covariance_};
  belief.covariance.diagonal().head<3>().array() +=
      std::max(0.0, odometry_drift.position - counted.position) / 3;
  belief.covariance(5, 5) += std::max(0.0, odometry_drift.yaw - counted.yaw);
  // While the scale is open the variance is far larger than it will be, so that part is not kept.
  if (record.health == Health::kTracking) {
    covariance_ = belief.covariance;
    counted_drift_ = odometry_drift;
  }
  belief.covariance.diagonal().segment<2>(kRotation).array() +=
      2 * keyframe.tilt_variance + std::pow(kMapTiltSigma, 2);
  return belief;
}

// Once the rig is tied to some keyframes, only an older one can close a further loop.
std::optional<PoseFit> Localizer::Search(const RunKeyframe& keyframe, const PoseBelief& predicted,
                                         const std::optional<PoseFit>& near, const Map& map,
                                         MapImage& image) {
  int searched = CountOldKeyframes(map, keyframe.frame.stamp);
  for (std::size_t i = 0; near && i < near->inliers.size(); ++i) {
    searched = std::min(searched, map.landmarks[near->inliers[i].landmark].host);
  }
  const auto drift = is_placed_ ? std::optional(DriftOf(predicted)) : std::nullopt;
  return RecognizePlace(map, {keyframe, predicted, drift, searched, searches_++}, image);
}

void Localizer::Accept(const PoseFit& fit, int host, const NavState& state, const Map& map) {
  is_placed_ = true;
  anchor_ = {host, map.keyframes[host].map_from_imu.inverse() * fit.belief.map_from_imu,
             IsometryOf(state)};
  landmarks_drift_ = map.keyframes[host].drift;
  // The next keyframe's tilt comes from gravity again.
  covariance_ = fit.belief.covariance;
  covariance_.middleRows<2>(kRotation).setZero();
  covariance_.middleCols<2>(kRotation).setZero();
}

// First where the odometry has the landmarks, and if few are there, wherever it may have drifted.
std::optional<PoseFit> Localizer::Measure(const RunKeyframe& keyframe, const PoseBelief& predicted,
                                          MapImage image, Map& map) {
  const Eigen::Isometry3d camera = predicted.map_from_imu * image.view.camera().imu_from_camera;
  const LandmarkSearch search =
      FindLandmarks(map, is_placed_ ? LandmarksToSeek(map, keyframe, camera) : std::vector<int>(),
                    predicted.map_from_imu, image);
  std::optional<PoseFit> fit = FitPose(map, search.matches, image.view, predicted);
  const double share = static_cast<double>(fit->inliers.size()) / (search.sought.size() + 1);
  VLOG(1) << "map: " << fit->inliers.size() << " of " << search.sought.size() << " landmarks found";
  if (fit->inliers.size() < kFewestFound || share < kLeastFoundShare) {
    return Search(keyframe, predicted, std::nullopt, map, image);
  }
  for (const int index : search.sought) ++map.landmarks[index].times_sought;
  for (const MapMatch& match : fit->inliers) ++map.landmarks[match.landmark].times_found;
  // The others may be an older part of the map, from which the found part has drifted away.
  constexpr int kSearchInterval = 4;  // keyframes
  if (share >= kWellFoundShare || ++poorly_found_ % kSearchInterval != 0) return fit;
  std::optional<PoseFit> place = Search(keyframe, predicted, fit, map, image);
  return place && HasJumped(fit->belief, *place, map) ? place : fit;
}

Localizer::Outcome Localizer::Locate(const KeyframeRecord& record, const RunKeyframe& keyframe,
                                     Map& map) {
  const PoseBelief predicted = Predict(record, keyframe, map);
  const Nanoseconds now = keyframe.frame.stamp;
  std::optional<PoseFit> fit;
  if (!keyframe.image.empty() && CountOldKeyframes(map, now) > 0) {
    fit = Measure(keyframe, predicted, MapImage(keyframe, record.window.calibration()), map);
  }
  if (!fit) {
    if (!is_placed_) return {};
    return {Placement{anchor_, DriftOf(predicted)}, std::nullopt};
  }
  const int host = CommonestHost(map, fit->inliers);
  Accept(*fit, host, record.estimate.state, map);
  const bool has_jumped = HasJumped(predicted, *fit, map);
  Outcome outcome{Placement{anchor_, DriftOf(fit->belief), fit->inliers, has_jumped}, std::nullopt};
  if (has_jumped || !last_found_ || ToSeconds(now - *last_found_) > kAbsenceBeforeLoop) {
    outcome.loop = DescribeLoop(map, host, *fit, predicted);
  }
  last_found_ = now;
  return outcome;
}

}  // namespace marvio
