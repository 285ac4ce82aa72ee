#pragma once

#include <vector>

#include "marvio/frontend/detection/corners.h"
#include "marvio/frontend/detection/spacing.h"
#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/feature.h"

namespace marvio {

// Keeps the image evenly covered with features.
class FeatureDetector {
 public:
  explicit FeatureDetector(int max_features) : max_features_(max_features) {}

  // Ends the younger of two features that crowd each other, then appends new ones where there is
  // most room. `features` is ordered by age.
  void Replenish(const CameraImage& view, std::vector<Feature>& features);

 private:
  void EndCrowded(const CameraImage& view, float distance, std::vector<Feature>& features);
  void MarkOccupied(const CameraImage& view, float distance, const std::vector<Feature>& features);
  bool StartFeature(const CameraImage& view, const Corner& corner, std::vector<Feature>& features);

  int max_features_;
  TrackId next_id_ = 0;
  SpacingGrid spacing_;
  std::vector<Corner> corners_;
};

}  // namespace marvio
