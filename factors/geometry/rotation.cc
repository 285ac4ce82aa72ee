#include "marvio/factors/geometry/rotation.h"

#include <cmath>

namespace marvio {

Eigen::Quaterniond Exp(const Eigen::Vector3d& angle_axis) {
  const double angle = angle_axis.norm();
  const double scale = angle < 1e-8 ? 0.5 : std::sin(angle / 2) / angle;
  return {std::cos(angle / 2), scale * angle_axis.x(), scale * angle_axis.y(),
          scale * angle_axis.z()};
}

Eigen::Vector3d Log(const Eigen::Quaterniond& rotation) {
  const double sine = rotation.vec().norm();
  const double scale = sine < 1e-8 ? 2 : 2 * std::atan2(sine, std::abs(rotation.w())) / sine;
  return std::copysign(scale, rotation.w()) * rotation.vec();
}

Eigen::Quaterniond YawBetween(const Eigen::Quaterniond& from, const Eigen::Quaterniond& to) {
  const Eigen::Quaterniond turn = to * from.conjugate();
  return Exp({0, 0, 2 * std::atan2(turn.z(), turn.w())});
}

Eigen::Quaterniond TurnToZ(const Eigen::Vector3d& up) {
  const Eigen::Vector3d axis = up.cross(Eigen::Vector3d::UnitZ());
  return Exp(std::atan2(axis.norm(), up.z()) *
             (axis.isZero() ? Eigen::Vector3d::UnitX() : axis.normalized()));
}

Eigen::Matrix3d LeftJacobian(const Eigen::Vector3d& angle_axis) {
  const double squared = angle_axis.squaredNorm();
  double first = 0.5 - squared / 24;
  double second = 1.0 / 6 - squared / 120;
  if (squared > 1e-4) {
    const double angle = std::sqrt(squared);
    first = (1 - std::cos(angle)) / squared;
    second = (angle - std::sin(angle)) / (squared * angle);
  }
  const Eigen::Matrix3d skew = Skew(angle_axis);
  return Eigen::Matrix3d::Identity() + first * skew + second * skew * skew;
}

}  // namespace marvio
