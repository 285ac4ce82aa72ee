#pragma once

#include <Eigen/Core>
#include <optional>

#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/patch_template.h"

namespace marvio {

// A feature located precisely in one image.
struct PatchMatch {
  PatchWarp warp;
  Eigen::Vector3d bearing;
  Eigen::Matrix2f covariance;  // of warp.centre
};

// Aligns the template in the camera's smoothed image, starting from `guess`. The result is empty
// unless the residual is small enough for the same piece of surface and the position is precise.
// `parallax` is the angle in radians by which the direction to the point has changed since the
// guess's shape was measured, and loosens the prior on that shape.
std::optional<PatchMatch> MatchPatch(const PatchTemplate& patch_template, const CameraImage& camera,
                                     const PatchWarp& guess, double parallax);

// The covariance of the observation at which the template was cut, in an image with `noise` grey
// levels of noise. It is empty if the template is too poorly localized to track.
std::optional<Eigen::Matrix2f> FirstCovariance(const PatchTemplate& patch_template, float noise);

// Returns FeatureObservation::weight for a match of this covariance, on a track with this
// Feature::epipolar_variance.
Eigen::Matrix2f Weight(const Eigen::Matrix2f& covariance, float epipolar_variance);

// Whether `shape` stretches or shrinks the template so much that a new one should be cut.
bool NeedsNewTemplate(const Eigen::Matrix2f& shape);

}  // namespace marvio
