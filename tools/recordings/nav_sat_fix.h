#pragma once

#include <Eigen/Cholesky>
#include <optional>

#include "marvio/estimator/aiding_input.h"

namespace marvio {

// For latitude, longitude and height. False for NaN.
inline bool IsOnEarth(const Eigen::Vector3d& place) {
  return std::abs(place.x()) <= 90 && std::abs(place.y()) <= 360 && std::abs(place.z()) < 1e5;
}

// What the fields of ROS's NavSatFix come to: nothing if the receiver had no position, and
// otherwise a fix at that latitude, longitude and height. Its covariance is zero unless a usable
// one is stated.
inline std::optional<PositionFix> FixOfMessage(Nanoseconds stamp, int status,
                                               const Eigen::Vector3d& place,
                                               const double* covariance) {
  if (status < 0 || !IsOnEarth(place) || place.head<2>().isZero(0)) return std::nullopt;
  const Eigen::Matrix3d stated = Eigen::Matrix3d(covariance).selfadjointView<Eigen::Lower>();
  const bool is_usable =
      std::isnormal(stated.determinant()) && stated.llt().info() == Eigen::Success;
  return PositionFix{stamp, place, is_usable ? stated : Eigen::Matrix3d::Zero()};
}

}  // namespace marvio
