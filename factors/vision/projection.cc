#include "marvio/factors/vision/projection.h"

namespace marvio {

CameraPose::CameraPose(const double* world_from_imu, const double* imu_from_camera,
                       double time_offset, const FrameTiming& timing) {
  const double late = time_offset - timing.time_offset;
  const Eigen::Quaterniond exposed =
      RotationOf(world_from_imu) * Exp(timing.angular_velocity * late);
  const Eigen::Vector3d velocity = RotationOf(world_from_imu) * timing.velocity;
  const Eigen::Vector3d spin = exposed * timing.angular_velocity;
  const Eigen::Vector3d lever = exposed * PositionOf(imu_from_camera);
  position = PositionOf(world_from_imu) + velocity * late + lever;
  camera_from_world = (exposed * RotationOf(imu_from_camera)).conjugate().toRotationMatrix();

  by_pose.setIdentity();
  by_pose.topRightCorner<3, 3>() = -Skew(velocity * late + lever);
  by_extrinsics.setZero();
  by_extrinsics.topLeftCorner<3, 3>() = exposed.toRotationMatrix();
  by_extrinsics.bottomRightCorner<3, 3>() = by_extrinsics.topLeftCorner<3, 3>();
  by_time_offset << velocity + spin.cross(lever), spin;
}

double InverseDistance(const CameraPose& view, const LandmarkChart& chart, const double* landmark,
                       ProjectionJacobian<1>* jacobian) {
  const Eigen::Vector3d ray = chart.Ray(landmark, view.position);
  const double inverse_distance = landmark[2] / ray.norm();
  if (jacobian != nullptr) {
    const Eigen::RowVector3d by_ray = -inverse_distance / ray.squaredNorm() * ray.transpose();
    jacobian->by_camera_pose << -landmark[2] * by_ray, 0, 0, 0;
    jacobian->by_landmark = by_ray * chart.RayJacobian(view.position);
    jacobian->by_landmark[2] += 1 / ray.norm();
  }
  return inverse_distance;
}

}  // namespace marvio
