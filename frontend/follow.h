#pragma once

#include <span>

#include "marvio/frontend/feature.h"
#include "marvio/frontend/view.h"

namespace marvio {

// Moves features from the image of `previous` into `view`, `seconds` later. `baseline` leads from
// the previous lead camera to this one, and is zero if they are the same. A feature that is not
// found moves with its neighbours; one that leaves the view ends.
void FollowFeatures(const Pyramid& previous, const View& view, const Eigen::Vector3d& baseline,
                    double seconds, std::span<Feature> features);

}  // namespace marvio
