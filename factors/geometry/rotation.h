#pragma once

#include <Eigen/Geometry>

namespace marvio {

// The matrix for which Skew(a) * b is a.cross(b).
inline Eigen::Matrix3d Skew(const Eigen::Vector3d& a) {
  Eigen::Matrix3d skew;
  skew << 0, -a.z(), a.y(), a.z(), 0, -a.x(), -a.y(), a.x(), 0;
  return skew;
}

// The rotation about `angle_axis` by its length.
Eigen::Quaterniond Exp(const Eigen::Vector3d& angle_axis);

// The inverse of Exp, with a length of at most pi.
Eigen::Vector3d Log(const Eigen::Quaterniond& rotation);

// The turn about z after which `from` differs from `to` only by a tilt.
Eigen::Quaterniond YawBetween(const Eigen::Quaterniond& from, const Eigen::Quaterniond& to);

// The shortest turn that takes `up` to z; any half turn will do if it points straight down.
Eigen::Quaterniond TurnToZ(const Eigen::Vector3d& up);

// Exp(a + d) = Exp(LeftJacobian(a) * d) * Exp(a) for small d. The right Jacobian is its transpose.
Eigen::Matrix3d LeftJacobian(const Eigen::Vector3d& angle_axis);

}  // namespace marvio
