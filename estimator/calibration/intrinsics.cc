// Each camera's focal length, centre and distortion.

#include "marvio/estimator/calibration/calibration_model.h"

namespace marvio {
namespace {

using LensErrors = Eigen::Matrix<double, kIntrinsicsSize, kIntrinsicsSize>;

// Pixels are square to well within the focal length's error.
constexpr double kAspectShare = 0.1;
// The cameras of a pair were calibrated together, on the same views of one target, so most of
// their error is the same. What differs between them acts as disparity, and on the scale.
constexpr double kOwnShare = 0.1;

// For each parameter, the most that a unit of it moves a pixel anywhere in the image.
Eigen::Vector<double, kIntrinsicsSize> LargestEffects(const Camera& camera) {
  constexpr int kSteps = 6;
  const CameraIntrinsics& intrinsics = camera.intrinsics();
  const auto packed = PackIntrinsics(intrinsics);
  Eigen::Vector<double, kIntrinsicsSize> effects = decltype(effects)::Ones();
  for (int i = 0; i < kSteps * kSteps; ++i) {
    const int column = i % kSteps;
    const int row = i / kSteps;
    Eigen::Vector2d pixel(intrinsics.width * (column + 0.5) / kSteps,
                          intrinsics.height * (row + 0.5) / kSteps);
    const std::optional<Eigen::Vector3d> direction = camera.Unproject(pixel);
    Camera::IntrinsicsJacobian jacobian;
    if (direction && camera.ProjectWith(packed.data(), *direction, pixel, nullptr, &jacobian)) {
      effects = effects.cwiseMax(jacobian.colwise().norm().transpose());
    }
  }
  return effects;
}

// The lens parameters differ from model to model, so their errors are stated by their effect.
LensErrors LensErrorsOf(const CameraIntrinsics& intrinsics,
                        const OnlineCalibrationOptions& options) {
  const std::unique_ptr<Camera> camera = MakeCamera(intrinsics);
  const double radius = std::hypot(intrinsics.width, intrinsics.height) / 2;
  LensErrors errors = LensErrors::Zero();
  errors.topLeftCorner<2, 2>() << intrinsics.fx, kAspectShare * intrinsics.fx, intrinsics.fy,
      -kAspectShare * intrinsics.fy;
  errors *= options.focal_sigma;
  errors.diagonal().segment<2>(2).setConstant(options.centre_sigma * radius);
  errors.diagonal().tail<4>() =
      options.distortion_sigma * radius * LargestEffects(*camera).tail<4>().cwiseInverse();
  return errors;
}

CalibrationPart DescribeIntrinsics(const Calibration& given,
                                   const OnlineCalibrationOptions& options) {
  CalibrationPart part;
  part.estimated = options.intrinsics;
  const auto size = kIntrinsicsSize * std::ssize(given.cameras);
  part.errors.setZero(size, size);
  for (int camera = 0; camera < std::ssize(given.cameras); ++camera) {
    const CameraIntrinsics& intrinsics = given.cameras[camera].intrinsics;
    part.blocks.emplace_back(BlockId{kIntrinsicsBlock, camera}, PackIntrinsics(intrinsics), 0);
    AppendCameraNames(camera, {"fx", "fy", "cx", "cy", "d1", "d2", "d3", "d4"}, part.names);
    const LensErrors errors = LensErrorsOf(intrinsics, options);
    const int row = kIntrinsicsSize * camera;
    const bool paired = camera > 0 && intrinsics.model == given.cameras[0].intrinsics.model;
    if (paired) part.errors.block<kIntrinsicsSize, kIntrinsicsSize>(row, 0) = errors;
    part.errors.block<kIntrinsicsSize, kIntrinsicsSize>(row, row) =
        (paired ? kOwnShare : 1) * errors;
  }
  return part;
}

void ApplyIntrinsics(const BlockLookup& blocks, Calibration& calibration) {
  for (int camera = 0; camera < std::ssize(calibration.cameras); ++camera) {
    CameraIntrinsics& intrinsics = calibration.cameras[camera].intrinsics;
    intrinsics = UnpackIntrinsics(intrinsics, blocks({kIntrinsicsBlock, camera}).data());
  }
}

}  // namespace

const CalibrationModel kIntrinsicsModel = {DescribeIntrinsics, ApplyIntrinsics};

}  // namespace marvio
