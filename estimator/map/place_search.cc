#include "marvio/estimator/map/place_search.h"

#include <glog/logging.h>

#include <algorithm>
#include <ranges>

#include "marvio/factors/geometry/isometry.h"
#include "marvio/frontend/places/upright_pose.h"

namespace marvio {
namespace {

constexpr double kGateSigmas = 4;
constexpr std::size_t kKeyframesCompared = 16;  // at one keyframe
constexpr std::size_t kKeyframesComparedIfLost = 400;
constexpr std::size_t kKeyframesVerified = 4;
constexpr std::size_t kFewestAgreeing = 8;
constexpr std::size_t kFewestVerified = 20;
constexpr double kLeastVerifiedShare = 0.4;
constexpr double kAgreementPixels = 4;

// How far the predicted pose may be from the truth, as measured from one keyframe of the map.
struct DriftGate {
  DriftGate(const std::optional<Drift>& drift, const MapKeyframe& keyframe) {
    if (!drift) return;
    // The geometry itself is good to about a fiftieth of the depth.
    distance =
        kGateSigmas * std::sqrt(drift->position + keyframe.drift.position) + keyframe.depth / 50;
    yaw = kGateSigmas * std::sqrt(drift->yaw + keyframe.drift.yaw) + 1.0 / 50;
  }

  double distance = HUGE_VAL;
  double yaw = HUGE_VAL;
};

// Those that may share the view, the likeliest first.
std::vector<int> KeyframesToCompare(const Map& map, const PlaceQuery& query,
                                    const CameraView& view) {
  constexpr double kSharedViewAngle = 0.8;     // rad
  constexpr double kSharedViewDistance = 0.5;  // depths
  const Eigen::Isometry3d camera = query.predicted.map_from_imu * view.camera().imu_from_camera;
  std::vector<std::pair<double, int>> near;
  for (int i = 0; i < query.searched_keyframes; ++i) {
    const MapKeyframe& keyframe = map.keyframes[i];
    const DriftGate gate(query.drift, keyframe);
    const Eigen::Isometry3d relative = camera.inverse() * keyframe.MapFromCamera();
    const double distance =
        relative.translation().norm() / (gate.distance + kSharedViewDistance * keyframe.depth);
    const double angle =
        std::acos(std::clamp(relative.linear()(2, 2), -1.0, 1.0)) / (gate.yaw + kSharedViewAngle);
    if (distance < 1 && angle < 1) near.emplace_back(distance + angle, i);
  }
  std::ranges::sort(near);
  const std::size_t most = query.drift ? kKeyframesCompared : kKeyframesComparedIfLost;
  const std::size_t stride = (near.size() + most - 1) / most;
  if (near.empty()) return {};
  return near | std::views::values | std::views::drop(query.attempt % stride) |
         std::views::stride(stride) | std::ranges::to<std::vector>();
}

class PlaceSearch {
 public:
  PlaceSearch(const Map& map, const PlaceQuery& query, MapImage& image)
      : map_(map), query_(query), image_(image) {
    std::vector<Eigen::Vector2f> pixels;
    for (const TrackObservation& seen : query.keyframe.observations) {
      const auto ray = image.view.Unproject(seen.pixel.cast<double>(), seen.inverse_distance);
      if (seen.camera != 0 || !ray) continue;
      pixels.push_back(seen.pixel);
      features_.push_back(seen.Measured());
      rays_.emplace_back(query.predicted.map_from_imu.linear() * *ray);
    }
    descriptors_ = image.Describe(pixels);
  }

  struct Candidate {
    int keyframe;
    std::vector<DescriptorMatch> matches;
  };

  [[nodiscard]] Candidate Compare(int keyframe) const {
    return {keyframe, MatchDescriptors(descriptors_, map_.keyframes[keyframe].descriptors)};
  }

  [[nodiscard]] std::optional<PoseFit> Verify(const Candidate& candidate) const {
    const MapKeyframe& keyframe = map_.keyframes[candidate.keyframe];
    const std::optional<PoseBelief> rough = RoughPose(keyframe, candidate.matches);
    if (!rough) return std::nullopt;
    std::vector<int> seen;
    seen.reserve(keyframe.observations.size());
    for (const MapObservation& each : keyframe.observations) seen.push_back(each.landmark);
    const LandmarkSearch search = FindLandmarks(map_, seen, rough->map_from_imu, image_);
    PoseFit fit = FitPose(map_, search.matches, image_.view, *rough);
    VLOG(1) << "place: keyframe " << candidate.keyframe << " has " << candidate.matches.size()
            << " like features, and " << fit.inliers.size() << " of " << search.sought.size()
            << " landmarks are found";
    if (fit.inliers.size() <
        std::max<double>(kFewestVerified, kLeastVerifiedShare * search.sought.size())) {
      return std::nullopt;
    }
    return fit;
  }

 private:
  // Its covariance is a loose one, so that the features do not count twice.
  [[nodiscard]] std::optional<PoseBelief> RoughPose(
      const MapKeyframe& keyframe, const std::vector<DescriptorMatch>& matches) const {
    std::vector<PointAndRay> pairs;
    for (const DescriptorMatch& match : matches) {
      const MapLandmark& landmark = map_.landmarks[keyframe.observations[match.stored].landmark];
      pairs.push_back({map_.PointOf(landmark), rays_[match.query]});
    }
    PoseBelief belief = query_.predicted;
    const Eigen::Vector3d eye = belief.map_from_imu * image_.view.eye();
    const DriftGate gate(query_.drift, keyframe);
    const double tilt = std::sqrt(belief.covariance.block<2, 2>(kRotation, kRotation).trace());
    const UprightFit fit = FitUprightPose(
        pairs, kAgreementPixels / image_.view.focal_length() + tilt, [&](const UprightPose& pose) {
          return (pose.position - eye).norm() < gate.distance && std::abs(pose.yaw) < gate.yaw;
        });
    if (fit.inliers.size() < kFewestAgreeing) return std::nullopt;

    belief.map_from_imu = Eigen::Translation3d(fit.pose.position) *
                          Eigen::AngleAxisd(fit.pose.yaw, Eigen::Vector3d::UnitZ()) *
                          Eigen::Translation3d(-eye) * belief.map_from_imu;
    const double loose = std::pow(0.1 * keyframe.depth, 2);
    belief.covariance =
        Eigen::Vector<double, 6>(loose, loose, loose, 1e-4, 1e-4, 1e-2).asDiagonal();
    // The detector puts a corner about a pixel from where it was put before.
    std::vector<MapMatch> inliers;
    for (const int i : fit.inliers) {
      inliers.push_back(
          {keyframe.observations[matches[i].stored].landmark, features_[matches[i].query]});
      inliers.back().measured.weight = Eigen::Matrix2d::Identity() * image_.view.pixel_noise() * 2;
    }
    belief.map_from_imu = FitPose(map_, inliers, image_.view, belief).belief.map_from_imu;
    return belief;
  }

  const Map& map_;
  const PlaceQuery& query_;
  const MapImage& image_;
  std::vector<PixelMeasurement> features_;
  std::vector<Eigen::Vector3d> rays_;  // as the predicted pose has them
  std::vector<Descriptor> descriptors_;
};

}  // namespace

std::optional<PoseFit> RecognizePlace(const Map& map, const PlaceQuery& query, MapImage& image) {
  const std::vector<int> keyframes = KeyframesToCompare(map, query, image.view);
  if (keyframes.empty()) return std::nullopt;
  const PlaceSearch search(map, query, image);
  std::vector<PlaceSearch::Candidate> candidates;
  candidates.reserve(keyframes.size());
  for (const int keyframe : keyframes) candidates.push_back(search.Compare(keyframe));
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const auto& candidate) { return candidate.matches.size(); });

  std::optional<PoseFit> best;
  for (const auto& candidate : candidates | std::views::take(kKeyframesVerified)) {
    std::optional<PoseFit> fit = search.Verify(candidate);
    if (!fit) continue;
    if (best) {
      const Eigen::Isometry3d apart =
          best->belief.map_from_imu.inverse() * fit->belief.map_from_imu;
      constexpr double kSamePlace = 0.1;  // in depths, and in radians
      if (apart.translation().norm() > kSamePlace * map.keyframes[candidate.keyframe].depth ||
          Eigen::AngleAxisd(apart.linear()).angle() > kSamePlace) {
        return std::nullopt;
      }
    }
    if (!best || fit->inliers.size() > best->inliers.size()) best = std::move(fit);
  }
  return best;
}

}  // namespace marvio
