#include "marvio/estimator/map/camera_view.h"

#include "marvio/factors/geometry/isometry.h"

namespace marvio {

CameraView::CameraView(const CalibrationStates& calibration, const FrameTiming& timing,
                       double pixel_noise)
    : camera_(calibration.Current().cameras.front()),
      lens_(MakeCamera(camera_.intrinsics)),
      rates_(timing.rates.AtCamera(calibration.extrinsics(0))),
      readout_(*calibration.ParametersOf(0)[kCameraReadout]),
      pixel_noise_(pixel_noise) {
  const CameraPose pose(PackPose(Eigen::Isometry3d::Identity()).data(), calibration.ParametersOf(0),
                        timing);
  camera_.imu_from_camera.translation() = pose.position;
  camera_.imu_from_camera.linear() = pose.camera_from_world.transpose();
}

std::optional<Eigen::Vector2d> CameraView::Project(const Eigen::Vector3d& sight,
                                                   double inverse_distance,
                                                   Camera::Jacobian* jacobian) const {
  const Eigen::Matrix3d camera_from_imu = camera_.imu_from_camera.linear().transpose();
  const Eigen::Vector3d ray = camera_from_imu * sight;
  std::optional<Eigen::Vector2d> pixel = lens_->Project(ray, jacobian);
  if (!pixel) return std::nullopt;
  if (jacobian != nullptr) *jacobian *= camera_from_imu;
  // The row decides when a rolling shutter sees the point, and it hardly moves in that time.
  const RowMotion motion(rates_, inverse_distance, readout_ * std::clamp(RowOf(*pixel), -0.5, 0.5));
  return lens_->Project(motion.Apply(ray), nullptr);
}

std::optional<Eigen::Vector3d> CameraView::Unproject(const Eigen::Vector2d& pixel,
                                                     double inverse_distance) const {
  const std::optional<Eigen::Vector3d> ray = lens_->Unproject(pixel);
  if (!ray) return std::nullopt;
  const RowMotion motion(rates_, inverse_distance, readout_ * RowOf(pixel));
  return camera_.imu_from_camera.linear() * (motion.ByRay(*ray).inverse() * *ray).normalized();
}

std::optional<Bearing> CameraView::BearingOf(const PixelMeasurement& measured,
                                             double inverse_distance) const {
  const std::optional<Eigen::Vector3d> direction = Unproject(measured.pixel, inverse_distance);
  Camera::Jacobian jacobian;
  if (!direction || !Project(*direction, inverse_distance, &jacobian)) return std::nullopt;
  return Bearing{eye(), measured.weight * jacobian / pixel_noise_};
}

}  // namespace marvio
