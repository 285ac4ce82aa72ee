#pragma once

#include "marvio/factors/geometry/rotation.h"
#include "marvio/factors/vision/camera_pose.h"

namespace marvio {

// A rolling shutter exposes each row at its own time. This carries a ray, given in the camera's
// axes at the middle row's time, to the time of another row.
//
// The velocity is no parameter of a reprojection, so its product with the inverse distance is a
// constant too. That product does not change with the scale. With the inverse distance free and the
// velocity held, the skew of the image would seem to measure the scale.
//
// The result is proportional to the ray. The ray's length depends on where the landmark's chart
// lies in the world, and would otherwise seem to measure global position.
class RowMotion {
 public:
  // `rates` are the camera's. The row is exposed `seconds` after the middle one.
  RowMotion(const BodyRates& rates, double inverse_distance, double seconds)
      : spin_(rates.angular_velocity + rates.angular_acceleration * seconds),
        turn_((rates.angular_velocity + spin_) * (seconds / 2)),
        flow_(inverse_distance * rates.velocity),
        seconds_(seconds) {}

  // The turn is small, so two terms of its series are enough.
  [[nodiscard]] Eigen::Vector3d Apply(const Eigen::Vector3d& ray) const {
    const Eigen::Vector3d swept = turn_.cross(ray);
    return ray - swept + turn_.cross(swept) / 2 - flow_ * (seconds_ * ray.norm());
  }

  [[nodiscard]] Eigen::Matrix3d ByRay(const Eigen::Vector3d& ray) const {
    const Eigen::Matrix3d skew = Skew(turn_);
    return Eigen::Matrix3d::Identity() - skew + skew * skew / 2 -
           flow_ * (seconds_ / ray.norm()) * ray.transpose();
  }

  [[nodiscard]] Eigen::Vector3d BySeconds(const Eigen::Vector3d& ray) const {
    const Eigen::Vector3d sweeping = spin_.cross(ray);
    return (spin_.cross(turn_.cross(ray)) + turn_.cross(sweeping)) / 2 - sweeping -
           flow_ * ray.norm();
  }

 private:
  Eigen::Vector3d spin_;  // at the row's time
  Eigen::Vector3d turn_;
  Eigen::Vector3d flow_;
  double seconds_;
};

}  // namespace marvio
