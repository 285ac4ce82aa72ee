// Each camera's pose on the IMU.

#include "marvio/estimator/calibration/calibration_model.h"
#include "marvio/factors/geometry/isometry.h"
#include "marvio/factors/geometry/rotation.h"
#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {
namespace {

using PoseErrors = Eigen::Matrix<double, kPoseTangentSize, kPoseTangentSize>;

PoseErrors IndependentPoseErrors(double position_sigma, double rotation_sigma) {
  PoseErrors errors = PoseErrors::Zero();
  errors.diagonal() << Eigen::Vector3d::Constant(position_sigma),
      Eigen::Vector3d::Constant(rotation_sigma);
  return errors;
}

// A stereo pair is known far better in itself than on the IMU. So the first camera's errors move
// it as one body, and the second camera has only small ones of its own.
void AddSecondCameraErrors(const Eigen::Vector3d& baseline, const OnlineCalibrationOptions& options,
                           Eigen::MatrixXd& errors) {
  PoseErrors rigid = PoseErrors::Identity();
  rigid.block<3, 3>(kPosition, kRotation) = -Skew(baseline);
  errors.bottomLeftCorner<6, 6>() = rigid * errors.topLeftCorner<6, 6>();

  // The baseline's length is an error of its own, as from a target printed at the wrong size.
  PoseErrors own =
      IndependentPoseErrors(options.stereo_position_sigma, options.stereo_rotation_sigma);
  own(2, 2) = std::hypot(options.stereo_position_sigma, options.baseline_sigma * baseline.norm());
  if (!baseline.isZero()) {
    own.topRows<3>() = (TurnToZ(baseline).conjugate().toRotationMatrix() * own.topRows<3>()).eval();
  }
  errors.bottomRightCorner<6, 6>() = own;
}

CalibrationPart DescribeExtrinsics(const Calibration& given,
                                   const OnlineCalibrationOptions& options) {
  CalibrationPart part;
  part.estimated = options.extrinsics;
  for (int camera = 0; camera < std::ssize(given.cameras); ++camera) {
    const Eigen::Isometry3d& mount = given.cameras[camera].imu_from_camera;
    part.blocks.emplace_back(
        BlockId{kExtrinsicsBlock, camera},
        PackPose(mount.translation(), Eigen::Quaterniond(mount.linear()).normalized()), 0,
        ThePoseManifold());
    AppendCameraNames(camera, {"x", "y", "z", "rx", "ry", "rz"}, part.names);
  }
  part.errors.setZero(std::ssize(part.names), std::ssize(part.names));
  part.errors.topLeftCorner<6, 6>() =
      IndependentPoseErrors(options.position_sigma, options.rotation_sigma);
  if (part.blocks.size() > 1) {
    AddSecondCameraErrors(PositionOf(part.blocks[1].data()) - PositionOf(part.blocks[0].data()),
                          options, part.errors);
  }
  return part;
}

void ApplyExtrinsics(const BlockLookup& blocks, Calibration& calibration) {
  for (int camera = 0; camera < std::ssize(calibration.cameras); ++camera) {
    calibration.cameras[camera].imu_from_camera =
        IsometryOf(blocks({kExtrinsicsBlock, camera}).data());
  }
}

}  // namespace

const CalibrationModel kExtrinsicsModel = {DescribeExtrinsics, ApplyExtrinsics};

}  // namespace marvio
