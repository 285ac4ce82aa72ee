#pragma once

#include <Eigen/Geometry>
#include <array>

#include "marvio/factors/imu_types.h"

namespace ceres {
class Manifold;
}

namespace marvio {

// The state of a frame is stored in two parameter blocks. Extrinsics are a pose block too.
//   pose:   x y z qx qy qz qw, of world_from_imu or imu_from_camera
//   motion: velocity, gyroscope bias, accelerometer bias
inline constexpr int kPoseSize = 7;
inline constexpr int kPoseTangentSize = 6;
inline constexpr int kMotionSize = 9;

// The PoseManifold that all pose blocks share. It is static, so a ceres::Problem must not own it.
const ceres::Manifold* ThePoseManifold();

inline Eigen::Map<const Eigen::Vector3d> PositionOf(const double* pose) {
  return Eigen::Map<const Eigen::Vector3d>(pose);
}

inline Eigen::Map<const Eigen::Quaterniond> RotationOf(const double* pose) {
  return Eigen::Map<const Eigen::Quaterniond>(pose + 3);
}

inline std::array<double, kPoseSize> PackPose(const Eigen::Vector3d& p,
                                              const Eigen::Quaterniond& q) {
  return {p.x(), p.y(), p.z(), q.x(), q.y(), q.z(), q.w()};
}

inline std::array<double, kMotionSize> PackMotion(const NavState& state) {
  std::array<double, kMotionSize> motion{};
  Eigen::Map<Eigen::Matrix3d>(motion.data()) << state.velocity, state.gyro_bias, state.accel_bias;
  return motion;
}

inline NavState UnpackState(const double* pose, const double* motion, Nanoseconds stamp = 0) {
  const Eigen::Map<const Eigen::Matrix3d> columns(motion);
  return {stamp,          PositionOf(pose), RotationOf(pose),
          columns.col(0), columns.col(1),   columns.col(2)};
}

// The derivative of dtheta by the pose's quaternion (qx qy qz qw), for the perturbation Exp(dtheta)
// * q.
Eigen::Matrix<double, 3, 4> RotationMinusJacobian(const double* pose);

// Writes the Jacobian of block `index` in the row-major form that Ceres wants, if it asked for it.
template <class Derived>
void WriteJacobian(const Eigen::MatrixBase<Derived>& jacobian, double** jacobians, int index) {
  if (jacobians[index] == nullptr) return;
  constexpr int kColumns = Derived::ColsAtCompileTime;
  constexpr int kOrder = kColumns == 1 ? Eigen::ColMajor : Eigen::RowMajor;
  Eigen::Map<Eigen::Matrix<double, Derived::RowsAtCompileTime, kColumns, kOrder>> out(
      jacobians[index]);
  out = jacobian;
}

// As WriteJacobian(), for a pose block whose Jacobian is given in the tangent space. It is lifted
// to the block's seven numbers, so that Ceres gets `tangent` back when it applies the manifold.
template <int Rows>
void WritePoseJacobian(const Eigen::Matrix<double, Rows, kPoseTangentSize>& tangent,
                       const double* const* parameters, double** jacobians, int index) {
  Eigen::Matrix<double, Rows, kPoseSize> ambient;
  ambient << tangent.template leftCols<3>(),
      tangent.template rightCols<3>().lazyProduct(RotationMinusJacobian(parameters[index]));
  WriteJacobian(ambient, jacobians, index);
}

}  // namespace marvio
