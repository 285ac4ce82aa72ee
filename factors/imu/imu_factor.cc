#include "marvio/factors/imu/imu_factor.h"

#include <Eigen/Cholesky>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

ImuFactor::ImuFactor(std::shared_ptr<const Preintegration> imu)
    : imu_(std::move(imu)),
      whitener_(imu_->NoiseCovariance().llt().matrixL().solve(StateMatrix::Identity())) {}

bool ImuFactor::Evaluate(const double* const* parameters, double* residuals,
                         double** jacobians) const {
  const NavState start = UnpackState(parameters[0], parameters[1]);
  const NavState end = UnpackState(parameters[2], parameters[3]);
  const NavState delta = imu_->Delta(start);
  const double t = imu_->seconds();
  const Eigen::Quaterniond start_from_world = start.world_from_imu.conjugate();
  const Eigen::Vector3d moved =
      end.position - start.position - (start.velocity + imu_->gravity() * t / 2) * t;
  const Eigen::Vector3d sped_up = end.velocity - start.velocity - imu_->gravity() * t;
  const Eigen::Vector3d turn_error =
      Log(start_from_world * end.world_from_imu * delta.world_from_imu.conjugate());

  Eigen::Matrix<double, kStateSize, 1> error;
  error << start_from_world * moved - delta.position, turn_error,
      start_from_world * sped_up - delta.velocity, end.gyro_bias - start.gyro_bias,
      end.accel_bias - start.accel_bias;
  Eigen::Map<Eigen::Matrix<double, kStateSize, 1>>{residuals} = whitener_.lazyProduct(error);
  if (jacobians == nullptr) return true;

  const Eigen::Matrix3d to_start = start_from_world.toRotationMatrix();
  const Eigen::Matrix3d log_jacobian = LeftJacobian(turn_error).inverse();
  StateMatrix by_end = StateMatrix::Identity();
  by_end.block<3, 3>(kPosition, kPosition) = to_start;
  by_end.block<3, 3>(kRotation, kRotation) = log_jacobian * to_start;
  by_end.block<3, 3>(kVelocity, kVelocity) = to_start;

  StateMatrix by_start = -by_end;
  by_start.block<3, 3>(kPosition, kRotation) = to_start * Skew(moved);
  by_start.block<3, 3>(kPosition, kVelocity) = -to_start * t;
  by_start.block<3, 3>(kVelocity, kRotation) = to_start * Skew(sped_up);
  by_start.block<9, 6>(0, kGyroBias) = -imu_->bias_jacobian();
  const Eigen::Matrix<double, 3, 6> turn_by_bias = imu_->bias_jacobian().middleRows<3>(kRotation);
  by_start.block<3, 6>(kRotation, kGyroBias) =
      -log_jacobian.transpose() * LeftJacobian(turn_by_bias * imu_->BiasChange(start)) *
      turn_by_bias;

  const auto write = [&](const StateMatrix& by_state, int pose_block) {
    const StateMatrix whitened = whitener_.lazyProduct(by_state);
    WritePoseJacobian<kStateSize>(whitened.leftCols<kPoseTangentSize>(), parameters, jacobians,
                                  pose_block);
    WriteJacobian(whitened.rightCols<kMotionSize>(), jacobians, pose_block + 1);
  };
  write(by_start, 0);
  write(by_end, 2);
  return true;
}

}  // namespace marvio
