#include "marvio/tools/simulator/simulation_options.h"

#include <algorithm>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {
namespace {

CameraIntrinsics SimulatedIntrinsics(CameraModel model) {
  switch (model) {
    case CameraModel::kEquidistant:
      return {model, 512, 512, 156, 155.8, 254.6, 257.1, {0.004, 0.001, -0.001, 0.0001}};
    case CameraModel::kUnified:
      return {model, 512, 512, 292, 291.6, 254.6, 257.1, {-0.05, 0.01, 0.0003, -0.0002}, 1.1};
    case CameraModel::kDoubleSphere:
      return {model, 512, 512, 126, 125.8, 254.6, 257.1, {}, -0.18, 0.58};
    case CameraModel::kExtendedUnified:
      return {model, 512, 512, 154, 153.8, 254.6, 257.1, {}, 0, 0.62, 1.04};
    case CameraModel::kFieldOfView:
      return {model, 512, 512, 146, 145.8, 254.6, 257.1, {0.93}};
    default:
      return {model, 752, 480, 459, 457.5, 368.2, 247.4, {-0.28, 0.074, 0.0002, -0.0001}};
  }
}

}  // namespace

Calibration SimulatedCalibration(int cameras, CameraModel model) {
  Calibration calibration;
  calibration.cameras.resize(cameras);
  for (int i = 0; i < cameras; ++i) {
    RigCamera& camera = calibration.cameras[i];
    camera.intrinsics = SimulatedIntrinsics(model);
    // Slightly askew, and each in its own way, as real cameras are.
    camera.imu_from_camera = Eigen::Translation3d(-0.02, -0.065 + 0.11 * i, 0.01) *
                             Exp({-0.015, 0.02 + 0.01 * i, 1.556});
  }
  return calibration;
}

Calibration SimulatedRationalCalibration(int cameras) {
  Calibration calibration = SimulatedCalibration(cameras);
  for (RigCamera& camera : calibration.cameras) {
    camera.intrinsics.distortion = {0.3, -0.02, 0.0002, -0.0001, 0.015, 0.57, -0.06, 0.03};
  }
  return calibration;
}

void SimulationOptions::MakeNoiseless() {
  calibration.imu_noise = {0, 0, 0, 0};
  initial_gyro_bias.setZero();
  initial_accel_bias.setZero();
  pixel_noise = 0;
  image_noise = 0;
}

Motion SimulationOptions::RigMotion() const {
  return custom_motion ? custom_motion : MakeMotion(motion, seed);
}

Nanoseconds SimulationOptions::ExposureStamp(Nanoseconds image_stamp) const {
  const double age = ToSeconds(image_stamp - kSimulationStart);
  return image_stamp + ToNanoseconds(calibration.time_offset + calibration.clock_drift * age);
}

int SimulationOptions::FeatureLimit(double seconds) const {
  int limit = max_features;
  for (const FeatureShortage& shortage : shortages) {
    if (shortage.span.Contains(seconds)) limit = std::min(limit, shortage.max_features);
  }
  return limit;
}

}  // namespace marvio
