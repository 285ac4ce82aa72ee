#include "marvio/factors/aiding/rest_factor.h"

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

bool RestFactor::Evaluate(const double* const* parameters, double* residuals,
                          double** jacobians) const {
  const NavState start = UnpackState(parameters[0], parameters[1]);
  const Eigen::Matrix3d to_start = start.world_from_imu.conjugate().toRotationMatrix();
  const Eigen::Vector3d moved = PositionOf(parameters[2]) - start.position;
  const Eigen::Vector3d turned = Log(start.world_from_imu.conjugate() * RotationOf(parameters[2]));
  Eigen::Map<Eigen::Matrix<double, 9, 1>>(residuals) << to_start * moved / noise_.position,
      turned / noise_.rotation, to_start * start.velocity / noise_.velocity;
  if (jacobians == nullptr) return true;

  Eigen::Matrix<double, 9, kPoseTangentSize> by_end = decltype(by_end)::Zero();
  by_end.block<3, 3>(kPosition, kPosition) = to_start / noise_.position;
  by_end.block<3, 3>(kRotation, kRotation) =
      LeftJacobian(turned).inverse() * to_start / noise_.rotation;
  Eigen::Matrix<double, 9, kPoseTangentSize> by_start = -by_end;
  by_start.block<3, 3>(kPosition, kRotation) = to_start * Skew(moved) / noise_.position;
  by_start.block<3, 3>(kVelocity, kRotation) = to_start * Skew(start.velocity) / noise_.velocity;
  Eigen::Matrix<double, 9, kMotionSize> by_motion = decltype(by_motion)::Zero();
  by_motion.block<3, 3>(kVelocity, 0) = to_start / noise_.velocity;

  WritePoseJacobian(by_start, parameters, jacobians, 0);
  WriteJacobian(by_motion, jacobians, 1);
  WritePoseJacobian(by_end, parameters, jacobians, 2);
  return true;
}

}  // namespace marvio
