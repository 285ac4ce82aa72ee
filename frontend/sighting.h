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
  Eigen::Matrix2f weight;  // as in FeatureObservation
};

// Aligns `anchor` from `guess`. Empty unless the result looks like the same piece of surface.
// `noise` is the image's, in grey levels.
std::optional<Sighting> Sight(const AnchorPatch& anchor, const View& view, const PatchWarp& guess,
                              float noise);

// The weight of the observation from which `anchor` was cut. Empty if it is too vague to track.
std::optional<Eigen::Matrix2f> FirstWeight(const AnchorPatch& anchor, float noise);

// Whether a patch of this shape has changed so much that it should be cut anew.
bool IsWorn(const Eigen::Matrix2f& shape);

}  // namespace marvio
