#include "marvio/estimator/window/triangulation.h"

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// Depth counts as measured when its uncertainty is under this share of the scene's. The test is on
// the baseline and not on parallax, so that a distant landmark passes it too.
constexpr double kMeasuredDepth = 0.2;
constexpr std::size_t kFewestForDepth = 10;
constexpr int kRecentFrames = 6;

Eigen::Vector3d WorldDirection(const CameraPoses& poses, const Observation& observation) {
  return poses[observation].camera_from_world.transpose() * observation.direction;
}

// The inverse variance of a direction, given that of a typical feature.
double AngularWeight(const Observation& observation, double typical_weight) {
  return typical_weight * observation.measured.weight.squaredNorm() / 2;
}

// Parallax is rho times the spread of the cameras across the line of sight.
double InverseDepthSigma(const CameraPoses& poses, const Landmark& landmark,
                         double typical_weight) {
  const Observation& first = landmark.observations.front();
  const Eigen::Vector3d ray = WorldDirection(poses, first);
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  double squares = 0;
  for (const Observation& observation : landmark.observations) {
    const Eigen::Vector3d across = ray.cross(poses[observation].position - poses[first].position);
    sum += across;
    squares += across.squaredNorm();
  }
  const double spread =
      squares - sum.squaredNorm() / static_cast<double>(landmark.observations.size());
  return 1 / std::sqrt(std::max(AngularWeight(first, typical_weight) * spread, 1e-12));
}

// The rho along the first ray for which the others pass closest, drawn to `typical` where they
// cannot tell.
double FitInverseDepth(const CameraPoses& poses, const Landmark& landmark, double typical,
                       double typical_weight) {
  const Observation& first = landmark.observations.front();
  const Eigen::Vector3d ray = WorldDirection(poses, first);
  double hessian = 1 / (typical * typical);
  double gradient = hessian * typical;
  for (const Observation& observation : landmark.observations) {
    const Eigen::Vector3d seen = WorldDirection(poses, observation);
    const Eigen::Vector3d baseline =
        seen.cross(poses[observation].position - poses[first].position);
    const double weight = AngularWeight(observation, typical_weight);
    hessian += weight * baseline.squaredNorm();
    gradient += weight * baseline.dot(seen.cross(ray));
  }
  return std::clamp(gradient / hessian, 0.0, 1 / kNearestDepth);
}

// Inverse depth has no upper bound, so under the full depth prior a few points at the camera's feet
// would outweigh the IMU and stretch the path. Nearness is judged against the other landmarks, and
// so holds at any scale.
void SpareNearLandmarks(Window& window) {
  constexpr double kNear = 3;  // times the scene's inverse depth
  std::vector<double> inverse_depths;
  for (const auto& [id, landmark] : window.landmarks()) {
    if (landmark.Counts()) inverse_depths.push_back(landmark.inverse_depth());
  }
  const double near =
      kNear * std::max(Median(std::move(inverse_depths)), window.typical_inverse_depth());
  window.EditLandmarks([near](Landmark& landmark) {
    const double share = near / std::max(near, landmark.inverse_depth());
    landmark.depth_prior_share = share * share;
  });
}

// Of the landmarks with depth that `frame` or a later one sees.
std::optional<double> MedianSince(FrameId frame, const Window& window, const CameraPoses& poses) {
  std::vector<double> inverse_depths;
  std::size_t significant = 0;
  for (const auto& [id, landmark] : window.landmarks()) {
    const std::vector<Observation>& seen = landmark.observations;
    if (!landmark.has_depth || !landmark.SeenSince(frame)) continue;
    significant += landmark.inverse_depth() > 2 * landmark.inverse_depth_sigma ? 1 : 0;
    inverse_depths.push_back(
        landmark.chart.InverseDistance(landmark.block.data(), poses[seen.back()].position));
  }
  // Without parallax the rig may as well be still as the scene be far.
  if (inverse_depths.size() < kFewestForDepth || 2 * significant < inverse_depths.size()) {
    return std::nullopt;
  }
  return Median(std::move(inverse_depths));
}

}  // namespace

void PlaceLandmark(const CameraPoses& poses, double inverse_depth, Landmark& landmark) {
  const Observation& first = landmark.observations.front();
  const Eigen::Vector3d ray = WorldDirection(poses, first);
  const Eigen::Vector3d across = ray.unitOrthogonal();
  landmark.chart.origin = poses[first].position;
  landmark.chart.axes << across, ray.cross(across), ray;
  landmark.block = Block(landmark.block.id(), std::array{0.0, 0.0, inverse_depth}, kLandmarkSize);
}

void Triangulate(Window& window) {
  const CameraPoses poses(window);
  const double typical = window.typical_inverse_depth();
  const double weight =
      std::pow(window.calibration().lens(0).FocalLength() / window.noise().pixel, 2);
  const bool at_rest = window.frames().back().at_rest;
  window.EditLandmarks([&](Landmark& landmark) {
    if (landmark.in_prior) return;
    const bool had_depth = landmark.has_depth;
    landmark.inverse_depth_sigma = InverseDepthSigma(poses, landmark, weight);
    // A near landmark keeps its depth when the view turns to a far scene. Otherwise the depth prior
    // would drag it out there, and the scale with it.
    const double yardstick = had_depth ? std::max(typical, landmark.inverse_depth()) : typical;
    landmark.has_depth = landmark.inverse_depth_sigma < kMeasuredDepth * yardstick;
    if (!landmark.Counts() || (had_depth && landmark.has_depth)) return;
    // At rest a fit finds only noise, and that would draw the poses apart to explain itself.
    const bool blind = !landmark.has_depth && at_rest;
    PlaceLandmark(poses, blind ? typical : FitInverseDepth(poses, landmark, typical, weight),
                  landmark);
  });
  SpareNearLandmarks(window);
}

std::optional<double> MedianInverseDepth(const Window& window) {
  const CameraPoses poses(window);
  const std::optional<double> in_view = MedianSince(window.frames().back().id, window, poses);
  // A tracker may renew most of its features at once.
  const auto recent = window.frames().end() - std::min<int>(kRecentFrames, window.frames().size());
  return in_view ? in_view : MedianSince(recent->id, window, poses);
}

double LargestParallax(const CameraPoses& poses, const Landmark& landmark) {
  const Eigen::Vector3d first = WorldDirection(poses, landmark.observations.front());
  double largest = 0;
  for (const Observation& observation : landmark.observations) {
    largest = std::max(largest, (WorldDirection(poses, observation) - first).norm());
  }
  return largest;
}

std::optional<double> StereoInverseDepth(const CameraPoses& poses, const Landmark& landmark) {
  const auto left = std::ranges::adjacent_find(landmark.observations, {}, &Observation::frame);
  if (left == landmark.observations.end()) return std::nullopt;
  const Eigen::Vector3d seen = WorldDirection(poses, left[1]);
  const Eigen::Vector3d baseline = seen.cross(poses[left[1]].position - poses[*left].position);
  if (baseline.isZero()) return std::nullopt;
  return std::clamp(baseline.dot(seen.cross(WorldDirection(poses, *left))) / baseline.squaredNorm(),
                    0.0, 1 / kNearestDepth);
}

bool SeesInStereo(const Window& window) {
  const FrameId newest = window.frames().back().id;
  std::size_t pairs = 0;
  for (const auto& [id, landmark] : window.landmarks()) {
    if (landmark.SeenBy(newest) && landmark.EndsInMatch()) ++pairs;
  }
  return pairs >= kFewestForDepth;
}

}  // namespace marvio
