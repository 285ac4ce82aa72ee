#pragma once

#include <ceres/manifold.h>

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

// The manifold of a pose block (x y z qx qy qz qw). An increment (dp, dtheta) gives p + dp and
// Exp(dtheta) * q, so both parts are in the axes that the pose maps into: the world's, for a frame.
// Rotation and position are perturbed separately, which is not the exponential map of SE(3).
class PoseManifold final : public ceres::Manifold {
 public:
  [[nodiscard]] int AmbientSize() const override { return kPoseSize; }
  [[nodiscard]] int TangentSize() const override { return kPoseTangentSize; }
  bool Plus(const double* x, const double* delta, double* x_plus_delta) const override;
  bool PlusJacobian(const double* x, double* jacobian) const override;
  bool Minus(const double* y, const double* x, double* y_minus_x) const override;
  bool MinusJacobian(const double* x, double* jacobian) const override;
};

}  // namespace marvio
