#include "marvio/estimator/map/run_keyframe.h"

#include <ranges>

#include "marvio/estimator/window/camera_poses.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/factors/geometry/isometry.h"

namespace marvio {
namespace {

RunKeyframe NewRunKeyframe(const Window& window, const Frame& frame) {
  RunKeyframe keyframe{frame};
  for (const auto& [id, landmark] : window.landmarks()) {
    for (const Observation& seen : landmark.observations) {
      if (seen.frame != frame.id) continue;
      keyframe.observations.push_back({seen.track, seen.measured.pixel.cast<float>(),
                                       seen.measured.weight.cast<float>(),
                                       static_cast<float>(seen.measured.row), seen.camera});
    }
  }
  std::ranges::stable_sort(keyframe.observations, {}, &TrackObservation::track);
  keyframe.observations.shrink_to_fit();
  for (const Measurement& constraint : window.constraints()) {
    if (constraint.id.kind == FactorKind::kRest && constraint.id.frame == frame.id) {
      keyframe.rest = constraint.factor;
    }
  }
  return keyframe;
}

void UpdateDistances(const Window& window, const Frame& frame, RunKeyframe& keyframe) {
  const Eigen::Vector3d eye =
      CameraPose(frame.pose.data(), window.calibration().ParametersOf(0), frame.timing).position;
  for (TrackObservation& seen : keyframe.observations) {
    const Landmark* landmark = seen.camera == 0 ? window.LandmarkOf(seen.track) : nullptr;
    if (landmark == nullptr || !landmark->has_depth) continue;
    Eigen::RowVector<double, 6> jacobian;
    const double value = landmark->chart.InverseDistance(landmark->block.data(), eye, &jacobian);
    const double sigma = std::abs(jacobian[5]) * landmark->inverse_depth_sigma;
    // A track that outlives its landmark begins a new one, of which little is known at first.
    const bool is_same_landmark = landmark->in_prior || landmark->observations[0].frame <= frame.id;
    if (!is_same_landmark && sigma > seen.sigma) continue;
    seen.inverse_distance = static_cast<float>(value);
    seen.sigma = std::min(seen.sigma, static_cast<float>(sigma));
  }
}

}  // namespace

Eigen::Isometry3d MapAnchor::MapFromOdometry(const Map& map) const {
  if (keyframe < 0) return Eigen::Isometry3d::Identity();
  return Aligning(StateAt(odometry_from_imu), StateAt(PoseInMap(map)));
}

Eigen::Isometry3d RunKeyframe::PoseInMap(const Map& map, const Placement& place) const {
  if (!place.matches.empty()) return place.anchor.PoseInMap(map);
  return place.anchor.MapFromOdometry(map) * IsometryOf(frame.pose.data());
}

std::vector<RunKeyframe> WindowFollower::Update(const Window& window) {
  std::vector<RunKeyframe> left;
  std::deque<RunKeyframe> known = std::exchange(keyframes_, {});
  const Eigen::Isometry3d output_from_window = OutputFromWindow(window);
  for (const Frame& frame : window.frames()) {
    if (last_left_ && frame.stamp <= *last_left_) continue;  // prior.delay has brought it back
    for (; !known.empty() && known.front().frame.stamp < frame.stamp; known.pop_front()) {
      if (keyframes_.empty()) left.push_back(std::move(known.front()));
    }
    const bool is_known = !known.empty() && known.front().frame.stamp == frame.stamp;
    keyframes_.push_back(is_known ? std::move(known.front()) : NewRunKeyframe(window, frame));
    if (is_known) known.pop_front();

    RunKeyframe& keyframe = keyframes_.back();
    const std::shared_ptr<const Preintegration> imu = frame.imu ? frame.imu : keyframe.frame.imu;
    keyframe.frame = frame;
    keyframe.frame.imu = imu;
    keyframe.frame.SetState(Transformed(output_from_window, frame.State()));
    keyframe.pixel_noise = window.noise().pixel;
    keyframe.persistence = window.noise().persistence;
    UpdateDistances(window, frame, keyframe);
  }
  if (!left.empty()) last_left_ = left.back().frame.stamp;
  return left;
}

std::vector<RunKeyframe> WindowFollower::TakeAll() {
  last_left_.reset();
  return std::exchange(keyframes_, {}) | std::views::as_rvalue | std::ranges::to<std::vector>();
}

}  // namespace marvio
