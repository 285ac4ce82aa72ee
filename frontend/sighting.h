#pragma once

#include <Eigen/Core>
#include <optional>

#include "marvio/frontend/anchor_patch.h"
#include "marvio/frontend/view.h"

namespace marvio {

// A feature located precisely in one image.
struct Sighting {
  PatchWarp warp;
  Eigen::Vector3d bearing;
  Eigen::Matrix2f covariance;  // of warp.centre
};

// Aligns `anchor` from `guess`. Empty unless the result looks like the same piece of surface.
// `parallax` is the angle by which the viewpoint has moved since the guess's shape was measured.
std::optional<Sighting> Sight(const AnchorPatch& anchor, const View& view, const PatchWarp& guess,
                              double parallax);

// The covariance of the observation from which `anchor` was cut. Empty if it is too vague to track.
std::optional<Eigen::Matrix2f> FirstCovariance(const AnchorPatch& anchor, float noise);

// FeatureObservation::weight for an alignment of this covariance, on a track with this
// Feature::stray.
Eigen::Matrix2f Weight(const Eigen::Matrix2f& covariance, float stray);

// Whether a patch of this shape has changed so much that it should be cut anew.
bool IsWorn(const Eigen::Matrix2f& shape);

}  // namespace marvio
