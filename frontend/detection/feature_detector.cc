#include "marvio/frontend/detection/feature_detector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "marvio/frontend/tracking/patch_match.h"

namespace marvio {
namespace {

// Distances between features, relative to that in a square grid of max_features.
constexpr float kWideSpacing = 0.7F;
constexpr float kCloseSpacing = 0.35F;
constexpr float kCrowdedSpacing = 0.2F;

constexpr float kClearStrength = 2.0F;
constexpr float kMinMissingShare = 0.05F;  // fewer are not worth a search

}  // namespace

void FeatureDetector::Replenish(const CameraImage& camera, std::vector<Feature>& features) {
  const float pitch = std::sqrt(static_cast<float>(camera.size().area()) / max_features_);
  EndCrowded(camera, kCrowdedSpacing * pitch, features);
  int missing = max_features_ - CountVisible(features);
  if (missing < kMinMissingShare * max_features_) return;

  MarkOccupied(camera, kCloseSpacing * pitch, features);
  FindCorners(camera.pyramid(), camera.noise(), spacing_, kCloseSpacing * pitch, corners_);
  // The first pass fills empty regions with clear corners. If features are still missing, the
  // second packs them closer and accepts faint corners too.
  for (const auto& [spacing, min_strength] :
       {std::pair(kWideSpacing, kClearStrength), std::pair(kCloseSpacing, 0.0F)}) {
    MarkOccupied(camera, spacing * pitch, features);
    for (const Corner& corner : corners_) {
      if (corner.strength < min_strength) break;
      if (spacing_.IsFree(corner.pixel) && StartFeature(camera, corner, features) &&
          --missing == 0) {
        return;
      }
    }
  }
}

void FeatureDetector::Age(double seconds) {
  for (BlockedSpot& spot : blocked_) spot.seconds += seconds;
  std::erase_if(blocked_, [](const BlockedSpot& spot) { return spot.seconds > kBlockedSeconds; });
}

// Features that were found again may also have raised the count above its limit.
void FeatureDetector::EndCrowded(const CameraImage& camera, float distance,
                                 std::vector<Feature>& features) {
  spacing_.Reset(camera.size(), distance);
  int kept = 0;
  for (Feature& feature : features) {
    if (!feature.visible()) continue;
    if (kept < max_features_ && spacing_.IsFree(feature.pixel)) {
      spacing_.Occupy(feature.pixel);
      ++kept;
    } else {
      feature.status = FeatureStatus::kEnded;
    }
  }
}

void FeatureDetector::MarkOccupied(const CameraImage& camera, float distance,
                                   const std::vector<Feature>& features) {
  spacing_.Reset(camera.size(), distance);
  for (const Feature& feature : features) {
    if (!feature.ended()) spacing_.Occupy(feature.pixel);
  }
  for (const BlockedSpot& spot : blocked_) {
    if (spot.camera == camera.index()) spacing_.Occupy(spot.pixel);
  }
}

bool FeatureDetector::StartFeature(const CameraImage& camera, const Corner& corner,
                                   std::vector<Feature>& features) {
  const std::optional<Eigen::Vector2f> pixel = FindApex(camera.smoothed(), corner.pixel);
  if (!pixel) return false;
  const std::optional<Eigen::Vector3d> bearing = camera.Bearing(*pixel);
  if (!bearing) return false;
  const std::optional<PatchTemplate> patch_template = PatchTemplate::Cut(camera.smoothed(), *pixel);
  if (!patch_template) return false;
  const std::optional<Eigen::Matrix2f> covariance =
      FirstCovariance(*patch_template, camera.noise());
  if (!covariance) return false;
  features.push_back({.id = next_id_++,
                      .pixel = *pixel,
                      .bearing = *bearing,
                      .keyframe_bearing = bearing,
                      .covariance = *covariance,
                      .axes = camera.Axes(*bearing, Eigen::Matrix2f::Identity()),
                      .patch_template = *patch_template});
  spacing_.Occupy(*pixel);
  return true;
}

}  // namespace marvio
