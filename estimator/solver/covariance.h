#pragma once

#include "marvio/estimator/window/window.h"
#include "marvio/marginalization/marginals.h"

// After kilometres, the information on global position is 1e14 times smaller than that between two
// frames, and rounding swamps it if the origin is held. So a keyframe is held for the
// factorization, which leaves the origin as the one uncertain block, and the gauge is changed
// afterwards.

namespace marvio {

// Covariances relative to a keyframe. Whatever does not depend on the gauge can be read from them
// as it is. Empty if the information is singular.
std::optional<Marginals> KeyframeMarginals(Information information, const Window& window);

// The covariance of a frame's state relative to the origin, from KeyframeMarginals().
StateMatrix CovarianceSinceOrigin(const Frame& frame, const Marginals& marginals);

// The same relative to another block of x, y, z and yaw, which is linearized at `centre`.
StateMatrix CovarianceSince(BlockId block, const Eigen::Vector3d& centre, const Frame& frame,
                            const Marginals& marginals);

}  // namespace marvio
