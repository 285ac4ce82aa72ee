#include "marvio/factors/geometry/pose_manifold.h"

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

const ceres::Manifold* ThePoseManifold() {
  static const PoseManifold manifold;
  return &manifold;
}

Eigen::Matrix<double, 3, 4> RotationMinusJacobian(const double* pose) {
  const auto q = RotationOf(pose);
  Eigen::Matrix<double, 3, 4> jacobian;
  jacobian << q.w() * Eigen::Matrix3d::Identity() + Skew(q.vec()), -q.vec();
  return 2 * jacobian;
}

bool PoseManifold::Plus(const double* x, const double* delta, double* x_plus_delta) const {
  const auto pose = PackPose(PositionOf(x) + Eigen::Vector3d(delta),
                             (Exp(Eigen::Vector3d(delta + 3)) * RotationOf(x)).normalized());
  std::copy(pose.begin(), pose.end(), x_plus_delta);
  return true;
}

bool PoseManifold::PlusJacobian(const double* x, double* jacobian) const {
  Eigen::Map<Eigen::Matrix<double, kPoseSize, kPoseTangentSize, Eigen::RowMajor>> plus(jacobian);
  plus.setIdentity();
  plus.bottomRightCorner<4, 3>() = RotationMinusJacobian(x).transpose() / 4;
  return true;
}

bool PoseManifold::Minus(const double* y, const double* x, double* y_minus_x) const {
  Eigen::Map<Eigen::Matrix<double, kPoseTangentSize, 1>>(y_minus_x)
      << PositionOf(y) - PositionOf(x),
      Log(RotationOf(y) * RotationOf(x).conjugate());
  return true;
}

bool PoseManifold::MinusJacobian(const double* x, double* jacobian) const {
  Eigen::Map<Eigen::Matrix<double, kPoseTangentSize, kPoseSize, Eigen::RowMajor>> minus(jacobian);
  minus.setIdentity();
  minus.bottomRightCorner<3, 4>() = RotationMinusJacobian(x);
  return true;
}

}  // namespace marvio
