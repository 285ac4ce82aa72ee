#include "marvio/factors/vision/bearing_factor.h"

#include "marvio/factors/geometry/isometry.h"
#include "marvio/factors/geometry/rotation.h"

namespace marvio {

Eigen::Vector2d BearingError(const Eigen::Isometry3d& host, const HostRay& ray,
                             double inverse_distance, const Eigen::Isometry3d& pose,
                             const Bearing& measured, BearingJacobian* jacobian) {
  const Eigen::Vector3d eye = pose * measured.eye;
  const Eigen::Vector3d sight = ray.From(eye, host, inverse_distance);
  const Eigen::Matrix<double, 2, 3> whitener =
      measured.whitener * pose.linear().transpose() / sight.norm();
  Eigen::Vector2d error = whitener * sight;
  if (jacobian == nullptr) return error;

  const Eigen::Matrix<double, 2, 3> by_sight =
      whitener - error * sight.transpose() / sight.squaredNorm();
  // Each keyframe turns about its IMU, so the lever runs from there to the landmark.
  jacobian->by_host << inverse_distance * by_sight,
      -by_sight * Skew(ray.From(host.translation(), host, inverse_distance));
  jacobian->by_pose << -inverse_distance * by_sight,
      by_sight * Skew(ray.From(pose.translation(), host, inverse_distance));
  jacobian->by_inverse_distance = by_sight * (host * ray.eye - eye);
  return error;
}

bool BearingFactor::Evaluate(const double* const* parameters, double* residuals,
                             double** jacobians) const {
  BearingJacobian jacobian;
  Eigen::Map<Eigen::Vector2d>{residuals} =
      BearingError(IsometryOf(parameters[0]), ray_, *parameters[2], IsometryOf(parameters[1]),
                   measured_, jacobians != nullptr ? &jacobian : nullptr);
  if (jacobians == nullptr) return true;
  WritePoseJacobian<2>(jacobian.by_host, parameters, jacobians, 0);
  WritePoseJacobian<2>(jacobian.by_pose, parameters, jacobians, 1);
  WriteJacobian(jacobian.by_inverse_distance, jacobians, 2);
  return true;
}

}  // namespace marvio
