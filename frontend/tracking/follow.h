#pragma once

#include <optional>
#include <span>
#include <vector>

#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/feature.h"

namespace marvio {

// Follows features by optical flow from the image of `previous` into that of `camera`, `seconds`
// later. `baseline` is the vector from the previous lead camera to `camera`, and is zero if they
// are the same. A feature that is not found is lost, and moves as its nearest neighbour does. One
// that leaves the field of view ends.
void FollowFeatures(const Pyramid& previous, const CameraImage& camera,
                    const Eigen::Vector3d& baseline, double seconds, std::span<Feature> features);

// Saves and restores what FollowFeatures() changes, so that it can be tried again on another image.
// That is far less to copy than the features with their templates.
class FollowCheckpoint {
 public:
  void Save(std::span<const Feature> features);
  void Restore(std::span<Feature> features) const;

 private:
  struct Saved {
    FeatureStatus status;
    Eigen::Vector2f pixel;
    Eigen::Vector3d bearing;
    std::optional<Eigen::Vector3d> velocity;
    std::optional<double> inverse_distance;
  };

  std::vector<Saved> saved_;
};

}  // namespace marvio
