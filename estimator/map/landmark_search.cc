#include "marvio/estimator/map/landmark_search.h"

#include <algorithm>

#include "marvio/frontend/tracking/patch_match.h"

namespace marvio {
namespace {

// A patch is taken to face its host. Beyond these changes of view, that warp is too far off.
constexpr double kMostViewAngle = 0.7;  // rad
constexpr double kMostViewScale = 1.7;
constexpr double kSearchMargin = 10;  // pixels
// A match's error that leaves no residual, as its view changes.
constexpr double kSlidePerRadian = 0.5;  // pixels
constexpr int kSearchCells = 300;

struct LandmarkGuess {
  int landmark = 0;
  int cell = 0;
  double cost = 0;  // the lower, the sooner it is tried
  double change_of_view = 0;
  PatchWarp warp;
};

std::optional<LandmarkGuess> GuessLandmark(const Map& map, int index,
                                           const Eigen::Isometry3d& map_from_imu,
                                           const CameraView& view) {
  const MapLandmark& landmark = map.landmarks[index];
  const Eigen::Matrix3d map_from_host = map.keyframes[landmark.host].map_from_imu.linear();
  const Eigen::Vector3d sight = map.SightOf(landmark, map_from_imu * view.eye());
  const double scale = sight.norm();
  const double angle = (sight / scale - map_from_host * landmark.ray.direction).norm();
  if (angle > kMostViewAngle || scale > kMostViewScale || scale * kMostViewScale < 1) {
    return std::nullopt;
  }
  const Eigen::Matrix3d imu_from_map = map_from_imu.linear().transpose();
  Camera::Jacobian jacobian;
  const auto pixel =
      view.Project(imu_from_map * sight, landmark.inverse_distance / scale, &jacobian);
  const Eigen::Array2d size(view.camera().intrinsics.width, view.camera().intrinsics.height);
  if (!pixel || !(pixel->array() > kSearchMargin && pixel->array() < size - kSearchMargin).all()) {
    return std::nullopt;
  }
  const double cell_side = std::sqrt(size.prod() / kSearchCells);
  const Eigen::Array2i cell = (pixel->array() / cell_side).cast<int>();
  const double change = angle + std::abs(std::log(scale)) / 2;
  // Old landmarks come first. They tie the rig to where the map began, and gather observations.
  const double youth = static_cast<double>(landmark.host) / map.keyframes.size();
  const double misses =
      (landmark.times_sought - landmark.times_found) / (landmark.times_sought + 2.0);
  const Eigen::Matrix2d shape = jacobian * imu_from_map * map_from_host * landmark.patch_axes;
  return LandmarkGuess{index,
                       cell.y() << 16 | cell.x(),
                       change + youth / 3 + misses / 2,
                       change,
                       {pixel->cast<float>(), shape.cast<float>()}};
}

std::optional<MapMatch> AlignLandmark(const Map& map, const LandmarkGuess& guess,
                                      const MapImage& image) {
  const std::optional<PatchTemplate> patch = map.landmarks[guess.landmark].patch.ToTemplate();
  const std::optional<PatchMatch> match =
      patch ? MatchPatch(*patch, image.image, guess.warp, guess.change_of_view) : std::nullopt;
  if (!match) return std::nullopt;
  const Eigen::Vector2d pixel = match->warp.centre.cast<double>();
  const auto slide = static_cast<float>(kSlidePerRadian * guess.change_of_view);
  return MapMatch{
      guess.landmark,
      {pixel, Weight(match->covariance, slide * slide).cast<double>(), image.view.RowOf(pixel)}};
}

}  // namespace

MapImage::MapImage(const RunKeyframe& keyframe, const CalibrationStates& calibration)
    : view(calibration, keyframe.frame.timing, keyframe.pixel_noise), image(0, view.camera()) {
  image.SetImage(keyframe.image, RotationOf(keyframe.frame.pose.data()));
  image.Smooth();
}

std::vector<Descriptor> MapImage::Describe(std::span<const Eigen::Vector2f> pixels) {
  image.BuildPyramid();
  std::vector<Descriptor> descriptors;
  descriptors.reserve(pixels.size());
  for (const Eigen::Vector2f& pixel : pixels) descriptors.push_back(marvio::Describe(image, pixel));
  return descriptors;
}

std::vector<int> LandmarksNear(const Map& map, const Eigen::Isometry3d& map_from_camera) {
  std::vector<int> landmarks;
  for (int i = 0; i < std::ssize(map.keyframes); ++i) {
    const MapKeyframe& keyframe = map.keyframes[i];
    const Eigen::Isometry3d relative = map_from_camera.inverse() * keyframe.MapFromCamera();
    if (relative.translation().norm() > keyframe.depth || relative.linear()(2, 2) < 0) continue;
    for (const MapObservation& seen : keyframe.observations) {
      if (map.landmarks[seen.landmark].host == i) landmarks.push_back(seen.landmark);
    }
  }
  return landmarks;
}

LandmarkSearch FindLandmarks(const Map& map, std::span<const int> candidates,
                             const Eigen::Isometry3d& map_from_imu, const MapImage& image) {
  std::vector<LandmarkGuess> guesses;
  for (const int index : candidates) {
    if (const auto guess = GuessLandmark(map, index, map_from_imu, image.view)) {
      guesses.push_back(*guess);
    }
  }
  std::ranges::sort(guesses, {}, [](const LandmarkGuess& guess) {
    return std::tuple(guess.cell, guess.cost, guess.landmark);
  });
  // Each cell of the image gets one match, or two tries.
  LandmarkSearch search;
  for (int cell = -1, tries_left = 0; const LandmarkGuess& guess : guesses) {
    if (std::exchange(cell, guess.cell) != guess.cell) tries_left = 2;
    if (tries_left-- <= 0) continue;
    search.sought.push_back(guess.landmark);
    if (const std::optional<MapMatch> match = AlignLandmark(map, guess, image)) {
      search.matches.push_back(*match);
      tries_left = 0;
    }
  }
  return search;
}

}  // namespace marvio
