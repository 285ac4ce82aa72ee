#include "marvio/estimator/map/run_problem.h"

#include <map>
#include <ranges>

#include "marvio/estimator/initialization/start_prior.h"
#include "marvio/estimator/window/camera_poses.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/factors/geometry/isometry.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr int kMostFramesOfTrack = 20;
constexpr double kLoopFramesPerMapKeyframe = 1.5;

// A window has one figure for each noise, so it gets the run's median.
SensorNoise TypicalNoise(const RunLog& log) {
  const auto median = [&](auto figure_of) {
    std::vector<double> figures;
    for (const auto& keyframe : log.keyframes) {
      if (keyframe->frame.imu) figures.push_back(figure_of(*keyframe));
    }
    return Median(std::move(figures));
  };
  SensorNoise noise;
  noise.pixel = median([](const RunKeyframe& keyframe) { return keyframe.pixel_noise; });
  noise.persistence = median([](const RunKeyframe& keyframe) { return keyframe.persistence; });
  for (const auto figure : {&ImuNoise::gyro_density, &ImuNoise::accel_density,
                            &ImuNoise::gyro_random_walk, &ImuNoise::accel_random_walk}) {
    noise.imu.*figure =
        median([&](const RunKeyframe& keyframe) { return keyframe.frame.imu->noise().*figure; });
  }
  return noise;
}

// Tracks whose errors last bend a window's rotations, and the learned noise lays that to the
// gyroscope. Over a whole run those bends add up, and only the gyroscope can straighten them.
SensorNoise WithoutTracksShare(SensorNoise noise) {
  noise.imu.gyro_density /= 1 + noise.persistence;
  return noise;
}

// An interval that was noisier than is typical keeps the difference, as doubt.
Preintegration WithExcessNoise(const Preintegration& imu, const ImuNoise& typical) {
  const auto excess = [&](double ImuNoise::* density) {
    return Eigen::Array3d::Constant(
        std::max(0.0, std::pow(imu.noise().*density, 2) - std::pow(typical.*density, 2)));
  };
  return imu.Doubted({excess(&ImuNoise::gyro_density), excess(&ImuNoise::accel_density)});
}

void AddRunFrames(const RunLog& log, const Map& map, MapAnchor anchor, const ImuNoise& noise,
                  double gravity, Window& window) {
  for (const auto& keyframe : log.keyframes) {
    if (keyframe->placement) anchor = keyframe->placement->anchor;
    const NavState state = keyframe->frame.State();
    const Eigen::Isometry3d pose =
        keyframe->PoseInMap(map, keyframe->placement.value_or(Placement{anchor, {}}));
    Frame frame = keyframe->frame;
    frame.SetState(Transformed(Aligning(state, StateAt(pose)), state));
    const bool follows = !window.frames().empty() && FollowsByImu(window.frames().back(), frame);
    frame.imu = std::make_shared<Preintegration>(follows ? WithExcessNoise(*frame.imu, noise)
                                                         : Preintegration(noise, gravity, state));
    window.AddFrame(std::move(frame));
  }
  window.Refresh();
}

// Evenly spread, and with both ends.
void ThinTrack(std::vector<Observation>& observations) {
  const auto frames =
      observations |
      std::views::chunk_by([](const auto& a, const auto& b) { return a.frame == b.frame; }) |
      std::ranges::to<std::vector>();
  const int count = std::ssize(frames);
  if (count <= kMostFramesOfTrack) return;
  std::vector<Observation> kept;
  for (int i = 0; i < kMostFramesOfTrack; ++i) {
    kept.append_range(frames[i * (count - 1) / (kMostFramesOfTrack - 1)]);
  }
  observations = std::move(kept);
}

class RunLandmarks {
 public:
  RunLandmarks(const Window& window, const Map& map) : window_(window), poses_(window), map_(map) {}

  void AddTracks(const RunKeyframe& keyframe) {
    for (const TrackObservation& seen : keyframe.observations) {
      const Observation observation = Weighed(keyframe, seen.track, seen.camera, seen.Measured());
      Landmark& landmark = by_track_[seen.track];
      landmark.observations.push_back(observation);
      if (landmark.has_depth || !std::isfinite(seen.sigma)) continue;
      const auto ray = window_.calibration().lens(0).Unproject(observation.measured.pixel);
      if (!ray) continue;
      const CameraPose& camera = poses_[observation];
      Place(camera.position, camera.camera_from_world.transpose() * *ray, seen.inverse_distance,
            landmark);
    }
  }

  void ThinTracks() {
    for (auto& [track, landmark] : by_track_) ThinTrack(landmark.observations);
  }

  // A match is one more observation of the track that made the map's landmark.
  void AddMatches(const RunKeyframe& keyframe) {
    for (const MapMatch& match : keyframe.placement.value().matches) {
      const MapLandmark& mapped = map_.landmarks[match.landmark];
      const bool is_loaded = mapped.host < map_.loaded;
      const TrackId track = is_loaded ? -1 - match.landmark : mapped.track;
      Landmark& landmark = by_track_[track];
      landmark.observations.push_back(Weighed(keyframe, track, 0, match.measured));
      if (!is_loaded || landmark.has_depth) continue;
      const Eigen::Isometry3d& host = map_.keyframes[mapped.host].map_from_imu;
      Place(host * mapped.ray.eye, host.linear() * mapped.ray.direction, mapped.inverse_distance,
            landmark);
      landmark.in_prior = true;
    }
  }

  std::vector<Landmark> Take() && {
    std::vector<Landmark> landmarks;
    for (auto& [track, landmark] : by_track_) {
      if (!landmark.has_depth || !landmark.Counts()) continue;
      landmark.track = track;
      landmark.block = Block({kLandmarkBlock, std::ssize(landmarks)},
                             std::span(landmark.block.data(), kLandmarkSize), 0);
      landmark.block.set_constant(landmark.in_prior);
      landmarks.push_back(std::move(landmark));
    }
    return landmarks;
  }

 private:
  [[nodiscard]] Observation Weighed(const RunKeyframe& keyframe, TrackId track, int camera,
                                    PixelMeasurement measured) const {
    measured.weight *= std::min(1.0, window_.noise().pixel / keyframe.pixel_noise);
    return {track, keyframe.frame.id, camera, measured};
  }

  static void Place(const Eigen::Vector3d& eye, const Eigen::Vector3d& direction,
                    double inverse_distance, Landmark& landmark) {
    landmark.chart = {eye, TurnToZ(direction).conjugate().toRotationMatrix()};
    landmark.block.data()[2] = inverse_distance;
    landmark.has_depth = true;
  }

  const Window& window_;
  CameraPoses poses_;
  const Map& map_;
  std::map<TrackId, Landmark> by_track_;  // a loaded map's have negative numbers
};

}  // namespace

std::optional<RunProblem> MakeRunProblem(const RunLog& log, const Map& map,
                                         const CalibrationStates& calibration,
                                         const OdometryOptions& options) {
  const auto placed = std::ranges::find_if(
      log.keyframes, [](const auto& each) { return each->placement.has_value(); });
  if (placed == log.keyframes.end() || log.keyframes.size() < 2) return std::nullopt;
  const SensorNoise typical = TypicalNoise(log);
  Window window(calibration, WithoutTracksShare(typical), options.vision);
  AddRunFrames(log, map, (*placed)->placement.value().anchor, typical.imu, options.imu.gravity,
               window);
  // A loaded map's landmarks hold the gauge, if they are left to.
  Anchor anchor{window.frames().front().id};
  if (map.loaded > 0) anchor.covariance = 1e4 * Eigen::Matrix4d::Identity();
  SetStartPrior(window, anchor, options.start);

  RunLandmarks landmarks(window, map);
  std::vector<const RunKeyframe*> in_loops;
  for (const auto& keyframe : log.keyframes) {
    landmarks.AddTracks(*keyframe);
    if (keyframe->placement && !keyframe->placement->matches.empty()) {
      in_loops.push_back(keyframe.get());
    }
  }
  landmarks.ThinTracks();
  const double stride =
      std::max(1.0, in_loops.size() / (kLoopFramesPerMapKeyframe * map.keyframes.size()));
  for (std::size_t i = 0; i * stride < in_loops.size(); ++i) {
    landmarks.AddMatches(*in_loops[static_cast<std::size_t>(i * stride)]);
  }
  std::vector<Landmark> taken = std::move(landmarks).Take();
  return RunProblem{std::move(window), std::move(taken)};
}

}  // namespace marvio
