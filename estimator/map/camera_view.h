#pragma once

#include <memory>
#include <optional>

#include "marvio/estimator/calibration/calibration_states.h"
#include "marvio/factors/vision/bearing_factor.h"
#include "marvio/factors/vision/projection.h"

namespace marvio {

// How the first camera formed its image of one keyframe. It converts between that image's pixels
// and directions along the IMU's axes, so the map knows nothing of clocks, shutters and lenses.
class CameraView {
 public:
  CameraView(const CalibrationStates& calibration, const FrameTiming& timing, double pixel_noise);

  // The pixel of a point that lies in the direction `sight` from the camera. `jacobian`, unless
  // null, is by `sight`.
  [[nodiscard]] std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& sight,
                                                       double inverse_distance,
                                                       Camera::Jacobian* jacobian) const;

  // The opposite, as a unit direction.
  [[nodiscard]] std::optional<Eigen::Vector3d> Unproject(const Eigen::Vector2d& pixel,
                                                         double inverse_distance) const;

  [[nodiscard]] std::optional<Bearing> BearingOf(const PixelMeasurement& measured,
                                                 double inverse_distance) const;

  // As PixelMeasurement::row.
  [[nodiscard]] double RowOf(const Eigen::Vector2d& pixel) const {
    return (pixel.y() + 0.5) / camera_.intrinsics.height - 0.5;
  }

  // Its pose is the one at the exposure, from the IMU at the frame's state.
  [[nodiscard]] const RigCamera& camera() const { return camera_; }
  [[nodiscard]] Eigen::Vector3d eye() const { return camera_.imu_from_camera.translation(); }
  [[nodiscard]] double focal_length() const { return lens_->FocalLength(); }
  [[nodiscard]] double pixel_noise() const { return pixel_noise_; }

 private:
  RigCamera camera_;
  std::unique_ptr<const Camera> lens_;
  BodyRates rates_;
  double readout_;
  double pixel_noise_;
};

}  // namespace marvio
