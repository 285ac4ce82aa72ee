#pragma once

#include <Eigen/Geometry>

namespace marvio {

// Rotations as the Lie group SO(3), in the notation of Sola, Deray and Atchuthan (2018).
// docs/glossary.md has the reference.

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

// The rotation about z after which `from` differs from `to` only by a tilt.
Eigen::Quaterniond YawBetween(const Eigen::Quaterniond& from, const Eigen::Quaterniond& to);

// The shortest rotation that takes `up` to z. If `up` points straight down, it is a half turn about
// x.
Eigen::Quaterniond TurnToZ(const Eigen::Vector3d& up);

// Exp(a + d) = Exp(LeftJacobian(a) * d) * Exp(a) for small d. The right Jacobian is its transpose.
Eigen::Matrix3d LeftJacobian(const Eigen::Vector3d& angle_axis);

}  // namespace marvio
