#pragma once

#include <optional>
#include <span>
#include <vector>

#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/feature.h"

namespace marvio {

// Moves features from the image of `previous` into `view`, `seconds` later. `baseline` leads from
// the previous lead camera to this one, and is zero if they are the same. A feature that is not
// found moves with its neighbours; one that leaves the view ends.
void FollowFeatures(const Pyramid& previous, const CameraImage& view,
                    const Eigen::Vector3d& baseline, double seconds, std::span<Feature> features);

// Undoes FollowFeatures(), so that it can be tried on another image. It holds only what that
// changes, which is far less to copy than the features with their anchors.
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
