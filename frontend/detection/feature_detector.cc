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

void FeatureDetector::Replenish(const CameraImage& view, std::vector<Feature>& features) {
  const float pitch = std::sqrt(static_cast<float>(view.size().area()) / max_features_);
  EndCrowded(view, kCrowdedSpacing * pitch, features);
  int missing = max_features_ - CountVisible(features);
  if (missing < kMinMissingShare * max_features_) return;

  MarkOccupied(view, kCloseSpacing * pitch, features);
  FindCorners(view.pyramid(), view.noise(), spacing_, kCloseSpacing * pitch, corners_);
  // Empty regions come first. Where they have only faint texture, the others take more, and faint
  // corners are the last resort.
  for (const auto& [spacing, min_strength] :
       {std::pair(kWideSpacing, kClearStrength), std::pair(kCloseSpacing, 0.0F)}) {
    MarkOccupied(view, spacing * pitch, features);
    for (const Corner& corner : corners_) {
      if (corner.strength < min_strength) break;
      if (spacing_.IsFree(corner.pixel) && StartFeature(view, corner, features) && --missing == 0) {
        return;
      }
    }
  }
}

// Features that were found again may also have raised the count above its limit.
void FeatureDetector::EndCrowded(const CameraImage& view, float distance,
                                 std::vector<Feature>& features) {
  spacing_.Reset(view.size(), distance);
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

void FeatureDetector::MarkOccupied(const CameraImage& view, float distance,
                                   const std::vector<Feature>& features) {
  spacing_.Reset(view.size(), distance);
  for (const Feature& feature : features) {
    if (!feature.ended()) spacing_.Occupy(feature.pixel);
  }
}

bool FeatureDetector::StartFeature(const CameraImage& view, const Corner& corner,
                                   std::vector<Feature>& features) {
  const std::optional<Eigen::Vector2f> pixel = FindApex(view.smoothed(), corner.pixel);
  if (!pixel) return false;
  const std::optional<Eigen::Vector3d> bearing = view.Bearing(*pixel);
  if (!bearing) return false;
  const std::optional<PatchTemplate> anchor = PatchTemplate::Cut(view.smoothed(), *pixel);
  if (!anchor) return false;
  const std::optional<Eigen::Matrix2f> covariance = FirstCovariance(*anchor, view.noise());
  if (!covariance) return false;
  features.push_back({.id = next_id_++,
                      .pixel = *pixel,
                      .bearing = *bearing,
                      .keyframe_bearing = bearing,
                      .covariance = *covariance,
                      .axes = view.Axes(*bearing, Eigen::Matrix2f::Identity()),
                      .anchor = *anchor});
  spacing_.Occupy(*pixel);
  return true;
}

}  // namespace marvio
