#pragma once

#include <optional>
#include <span>

#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracker_options.h"
#include "marvio/frontend/tracking/feature.h"
#include "marvio/frontend/tracking/patch_match.h"

namespace marvio {

// Finds features of the lead camera in the other camera's image of the same moment. The images need
// not be rectified. Both cameras must have their pyramids and smoothed images built, and must
// outlive the matcher.
class StereoMatcher {
 public:
  // Those of `features` that have a match tell how near the scene comes.
  StereoMatcher(const CameraImage& lead, const CameraImage& other, const TrackerOptions& options,
                std::span<const Feature> features);

  // Returns the feature's match in the other camera, or nothing if none lies near its epipolar
  // curve. It stores the inverse distance in `feature`, and tries that first at the next keyframe.
  std::optional<PatchMatch> Match(Feature& feature) const;

 private:
  [[nodiscard]] Eigen::Vector3d OtherBearing(const Feature& feature, double inverse_distance) const;
  [[nodiscard]] std::optional<Eigen::Vector2f> Search(const Feature& feature) const;
  std::optional<PatchMatch> MatchNear(const std::optional<Eigen::Vector2f>& guess,
                                      Feature& feature) const;

  const CameraImage& lead_;
  const CameraImage& other_;
  Eigen::Vector3d baseline_;
  double tolerance_;  // radians
  double max_inverse_distance_;
};

}  // namespace marvio
