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

// Aligns `anchor` from `guess`. Empty unless the result looks like the same piece of surface.
// `parallax` is the angle by which the viewpoint has moved since the guess's shape was measured.
std::optional<PatchMatch> MatchPatch(const PatchTemplate& anchor, const CameraImage& view,
                                     const PatchWarp& guess, double parallax);

// The covariance of the observation from which `anchor` was cut. Empty if it is too vague to track.
std::optional<Eigen::Matrix2f> FirstCovariance(const PatchTemplate& anchor, float noise);

// FeatureObservation::weight for an alignment of this covariance, on a track with this
// Feature::stray.
Eigen::Matrix2f Weight(const Eigen::Matrix2f& covariance, float stray);

// Whether a patch of this shape has changed so much that it should be cut anew.
bool NeedsNewTemplate(const Eigen::Matrix2f& shape);

}  // namespace marvio
