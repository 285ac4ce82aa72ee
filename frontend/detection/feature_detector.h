#pragma once

#include <vector>

#include "marvio/frontend/detection/corners.h"
#include "marvio/frontend/detection/spacing.h"
#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/feature.h"

namespace marvio {

// Keeps the image evenly covered with at most `max_features` visible features, and gives each new
// feature its track id.
class FeatureDetector {
 public:
  explicit FeatureDetector(int max_features) : max_features_(max_features) {}

  // Ends the younger of any two features that crowd each other, then appends new ones where there
  // is most room. `features` must be ordered oldest first, and the camera's pyramid and smoothed
  // image must be built.
  void Replenish(const CameraImage& camera, std::vector<Feature>& features);

  // Starts no feature near this pixel until kBlockedSeconds have passed, as told to Age(). What is
  // fixed in the image may go away, so the spot is then tried again.
  void Block(int camera, const Eigen::Vector2f& pixel) { blocked_.push_back({camera, pixel}); }
  void Age(double seconds);

 private:
  static constexpr double kBlockedSeconds = 20;

  struct BlockedSpot {
    int camera = 0;
    Eigen::Vector2f pixel;
    double seconds = 0;
  };

  void EndCrowded(const CameraImage& camera, float distance, std::vector<Feature>& features);
  void MarkOccupied(const CameraImage& camera, float distance,
                    const std::vector<Feature>& features);
  bool StartFeature(const CameraImage& camera, const Corner& corner,
                    std::vector<Feature>& features);

  int max_features_;
  TrackId next_id_ = 0;
  std::vector<BlockedSpot> blocked_;
  SpacingGrid spacing_;
  std::vector<Corner> corners_;
};

}  // namespace marvio
