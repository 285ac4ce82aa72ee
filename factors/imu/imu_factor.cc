#include "marvio/factors/imu/imu_factor.h"

#include <Eigen/Cholesky>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {
namespace {

// Which rows of the error come from which sensor, as the column at which its scale begins.
constexpr std::array<std::pair<int, int>, 3> kScaledRows = {
    {{kPosition, ImuScale::kBlockSize}, {kRotation, 0}, {kVelocity, ImuScale::kBlockSize}}};

// The noise is in the readings, so an error is weighed in their units. Otherwise an axis that feels
// nothing but noise would have its scale shrink without end, since that shrinks the noise.
StateMatrix InSensorUnits(StateMatrix whitener, const ImuScale& integrated, const ImuScale& scale) {
  for (const auto& [row, column] : kScaledRows) {
    const Eigen::Matrix3d change =
        column == 0 ? scale.gyro - integrated.gyro : scale.accel - integrated.accel;
    whitener.middleCols<3>(row) -= whitener.middleCols<3>(row).lazyProduct(change).eval();
  }
  return whitener;
}

// Adds the Jacobian of `factor * lag.Excess(state)` to that of the error in position.
void AddExcess(const Eigen::Matrix3d& factor, const ExposureLag& lag, const NavState& state,
               StateMatrix& by_state) {
  by_state.block<3, 3>(kPosition, kRotation) +=
      lag.seconds * factor * Skew(state.world_from_imu * lag.assumed_velocity);
  by_state.block<3, 3>(kPosition, kVelocity) += lag.seconds * factor;
}

}  // namespace

ImuFactor::ImuFactor(std::shared_ptr<const Preintegration> imu, ExposureLag start_lag,
                     ExposureLag end_lag)
    : imu_(std::move(imu)),
      whitener_(imu_->NoiseCovariance().llt().matrixL().solve(StateMatrix::Identity())),
      start_lag_(std::move(start_lag)),
      end_lag_(std::move(end_lag)) {}

bool ImuFactor::Evaluate(const double* const* parameters, double* residuals,
                         double** jacobians) const {
  const NavState start = UnpackState(parameters[0], parameters[1]);
  const NavState end = UnpackState(parameters[2], parameters[3]);
  const ImuScale scale{Eigen::Matrix3d(parameters[4]), Eigen::Matrix3d(parameters[5])};
  const Preintegration::Correction correction = imu_->CorrectionFor(start, scale);
  const NavState delta = imu_->Delta(correction);
  const double t = imu_->seconds();
  const Eigen::Quaterniond start_from_world = start.world_from_imu.conjugate();
  const Eigen::Vector3d moved = end.position - end_lag_.Excess(end) - start.position +
                                start_lag_.Excess(start) -
                                (start.velocity + imu_->gravity() * t / 2) * t;
  const Eigen::Vector3d sped_up = end.velocity - start.velocity - imu_->gravity() * t;
  const Eigen::Vector3d turn_error =
      Log(start_from_world * end.world_from_imu * delta.world_from_imu.conjugate());

  Eigen::Matrix<double, kStateSize, 1> error;
  error << start_from_world * moved - delta.position, turn_error,
      start_from_world * sped_up - delta.velocity, end.gyro_bias - start.gyro_bias,
      end.accel_bias - start.accel_bias;
  const StateMatrix whitener = InSensorUnits(whitener_, imu_->scale(), scale);
  Eigen::Map<Eigen::Matrix<double, kStateSize, 1>>{residuals} = whitener.lazyProduct(error);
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
  AddExcess(to_start, start_lag_, start, by_start);
  AddExcess(-to_start, end_lag_, end, by_end);
  Preintegration::ErrorJacobian by_errors = -imu_->jacobian();
  by_errors.middleRows<3>(kRotation) =
      (log_jacobian.transpose() * LeftJacobian(correction.segment<3>(kRotation)))
          .lazyProduct(by_errors.middleRows<3>(kRotation))
          .eval();
  by_start.block<9, 6>(0, kGyroBias) = by_errors.leftCols<6>();

  const auto write = [&](const StateMatrix& by_state, int pose_block) {
    const StateMatrix whitened = whitener.lazyProduct(by_state);
    WritePoseJacobian<kStateSize>(whitened.leftCols<kPoseTangentSize>(), parameters, jacobians,
                                  pose_block);
    WriteJacobian(whitened.rightCols<kMotionSize>(), jacobians, pose_block + 1);
  };
  write(by_start, 0);
  write(by_end, 2);

  Eigen::Matrix<double, kStateSize, 2 * ImuScale::kBlockSize> by_scale =
      whitener.leftCols<9>().lazyProduct(by_errors.rightCols<2 * ImuScale::kBlockSize>());
  for (const auto& [row, column] : kScaledRows) {
    for (int axis = 0; axis < 3; ++axis) {
      by_scale.middleCols<3>(column + 3 * axis) -= whitener_.middleCols<3>(row) * error[row + axis];
    }
  }
  WriteJacobian(by_scale.leftCols<ImuScale::kBlockSize>(), jacobians, 4);
  WriteJacobian(by_scale.rightCols<ImuScale::kBlockSize>(), jacobians, 5);
  return true;
}

}  // namespace marvio
