// The scale and the alignment of each axis of the gyroscope and the accelerometer.
//
// Both matrices are free in full, although no motion can tell a turn of both from a turn of the
// cameras. That turn says how well the IMU's own frame is known, which belongs in the covariance.

#include "marvio/estimator/calibration/calibration_model.h"
#include "marvio/factors/imu/preintegration.h"

namespace marvio {
namespace {

CalibrationPart DescribeImuScale(const Calibration& given,
                                 const OnlineCalibrationOptions& options) {
  CalibrationPart part;
  part.estimated = options.imu_scale;
  part.errors.setZero(2 * ImuScale::kBlockSize, 2 * ImuScale::kBlockSize);
  const auto add = [&](BlockKind kind, const std::string& sensor, const Eigen::Matrix3d& matrix) {
    part.blocks.emplace_back(BlockId{kind, 0}, std::span(matrix.data(), ImuScale::kBlockSize), 0);
    for (const char column : {'x', 'y', 'z'}) {
      for (const char row : {'x', 'y', 'z'}) {
        part.errors.diagonal()[std::ssize(part.names)] =
            row == column ? options.imu_scale_sigma : options.imu_alignment_sigma;
        part.names.push_back(sensor + row + column);
      }
    }
  };
  add(kGyroScaleBlock, "gyro_", given.imu_intrinsics.gyro);
  add(kAccelScaleBlock, "accel_", given.imu_intrinsics.accel);
  return part;
}

void ApplyImuScale(const BlockLookup& blocks, Calibration& calibration) {
  calibration.imu_intrinsics.gyro = Eigen::Matrix3d(blocks({kGyroScaleBlock, 0}).data());
  calibration.imu_intrinsics.accel = Eigen::Matrix3d(blocks({kAccelScaleBlock, 0}).data());
}

}  // namespace

const CalibrationModel kImuScaleModel = {DescribeImuScale, ApplyImuScale};

}  // namespace marvio
