#include "marvio/estimator/live/body_frame.h"

#include "marvio/estimator/window/gauge.h"
#include "marvio/factors/geometry/isometry.h"

namespace marvio {

Eigen::Isometry3d TurnTo(WorldAxes axes) {
  Eigen::Isometry3d turn = Eigen::Isometry3d::Identity();
  if (axes == WorldAxes::kNed) turn.linear() << 0, 1, 0, 1, 0, 0, 0, 0, -1;
  return turn;
}

Eigen::Isometry3d WorldFromOdometry(const OutputFrames& frames, const NavState& first) {
  const Eigen::Isometry3d turn = TurnTo(frames.axes);
  return Aligning(StateAt(turn * IsometryOf(first) * frames.imu_from_body),
                  StateAt(frames.first_pose)) *
         turn;
}

BodyState BodyStateOf(const Estimate& imu, const TurnRate& turn,
                      const Eigen::Isometry3d& world_from_estimate,
                      const Eigen::Isometry3d& imu_from_body) {
  const NavState state = Transformed(world_from_estimate, imu.state);
  const Eigen::Matrix3d world_from_imu = state.world_from_imu.toRotationMatrix();
  const Eigen::Matrix3d body_from_imu = imu_from_body.linear().transpose();
  const Eigen::Matrix3d body_from_world = body_from_imu * world_from_imu.transpose();
  const Eigen::Vector3d arm = world_from_imu * imu_from_body.translation();
  const Eigen::Vector3d swing = (world_from_imu * turn.rate).cross(arm);
  BodyState body{
      .stamp = state.stamp,
      .position = state.position + arm,
      .world_from_body = state.world_from_imu * Eigen::Quaterniond(imu_from_body.linear()),
      .velocity = state.velocity + swing,
      .angular_velocity = body_from_imu * turn.rate};
  body.body_velocity = body_from_world * body.velocity;

  // The sample's noise acts as more bias. The rows are position, rotation, velocity, and the twist.
  constexpr int kUsed = kAccelBias;
  Eigen::Matrix<double, kUsed, kUsed> covariance =
      Transformed(world_from_estimate, imu.covariance).topLeftCorner<kUsed, kUsed>();
  covariance.diagonal().segment<3>(kGyroBias).array() += turn.variance;
  Eigen::Matrix<double, 15, kUsed> jacobian = decltype(jacobian)::Zero();
  jacobian.topLeftCorner<9, 9>().setIdentity();
  jacobian.block<3, 3>(kPosition, kRotation) = -Skew(arm);
  jacobian.block<3, 3>(kVelocity, kRotation) = -Skew(swing);
  jacobian.block<3, 3>(kVelocity, kGyroBias) = Skew(arm) * world_from_imu;
  jacobian.middleRows<3>(9) = body_from_world * jacobian.middleRows<3>(kVelocity);
  jacobian.block<3, 3>(9, kRotation) += body_from_world * Skew(body.velocity);
  jacobian.block<3, 3>(12, kGyroBias) = -body_from_imu;
  const Eigen::Matrix<double, 15, 15> all = jacobian * covariance * jacobian.transpose();
  body.pose_covariance = all.topLeftCorner<6, 6>();
  body.velocity_covariance = all.block<3, 3>(kVelocity, kVelocity);
  body.twist_covariance = all.bottomRightCorner<6, 6>();
  return body;
}

}  // namespace marvio
