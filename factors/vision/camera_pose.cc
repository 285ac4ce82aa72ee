#include "marvio/factors/vision/camera_pose.h"

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

BodyRates BodyRates::AtCamera(const double* imu_from_camera) const {
  const Eigen::Matrix3d camera_from_imu =
      RotationOf(imu_from_camera).conjugate().toRotationMatrix();
  return {camera_from_imu * (velocity + angular_velocity.cross(PositionOf(imu_from_camera))),
          camera_from_imu * angular_velocity, camera_from_imu * angular_acceleration};
}

CameraPose::CameraPose(const double* world_from_imu, const CameraParameters& camera,
                       const FrameTiming& timing) {
  const double* imu_from_camera = camera[kCameraExtrinsics];
  const double late = timing.held_lateness.value_or(
      *camera[kCameraTimeOffset] + *camera[kCameraClockDrift] * timing.age -
      *camera[kCameraJitterShare] * timing.jitter - timing.time_offset);
  const Eigen::Quaterniond exposed =
      RotationOf(world_from_imu) * Exp(timing.bend) * Exp(timing.rates.angular_velocity * late);
  const Eigen::Vector3d velocity = RotationOf(world_from_imu) * timing.rates.velocity;
  const Eigen::Vector3d spin = exposed * timing.rates.angular_velocity;
  const Eigen::Vector3d lever = exposed * PositionOf(imu_from_camera);
  position = PositionOf(world_from_imu) + velocity * late + lever;
  camera_from_world = (exposed * RotationOf(imu_from_camera)).conjugate().toRotationMatrix();

  const Eigen::Matrix3d identity = Eigen::Matrix3d::Identity();
  const Eigen::Matrix3d zero = Eigen::Matrix3d::Zero();
  const Eigen::Matrix3d to_world = exposed.toRotationMatrix();
  const Eigen::Vector3d speed = velocity + spin.cross(lever);
  const Eigen::RowVector3d late_by_clock =
      Eigen::RowVector3d(1, timing.age, -timing.jitter) * (timing.held_lateness ? 0 : 1);
  jacobian << identity, -Skew(velocity * late + lever), to_world, zero, speed * late_by_clock,  //
      zero, identity, zero, to_world, spin * late_by_clock;
}

}  // namespace marvio
