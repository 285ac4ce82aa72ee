#pragma once

#include <optional>

#include "marvio/estimator/calibration/alignment/gyro_agreement.h"

namespace marvio {

// The gyroscope as a camera would have felt it: without its bias, and in the camera's axes and
// time.
class GyroAlignment {
 public:
  // Takes from `agreement` what it has measured well, and the rest from `calibrated`, which is
  // imu_from_camera. `imu` must outlive this.
  GyroAlignment(const ImuRecord& imu, const GyroAgreement& agreement,
                const Eigen::Isometry3d& calibrated);

  // In rad/s, about an image stamp.
  [[nodiscard]] Eigen::Vector3d RateAt(Nanoseconds stamp) const;

  // The camera's before_from_after. Empty unless the IMU covers the stretch.
  [[nodiscard]] std::optional<Eigen::Quaterniond> Turn(const Stretch& stretch) const;

  // In the IMU's axes. Empty unless it covers the stretch.
  [[nodiscard]] std::vector<ImuStep> Steps(const Stretch& stretch) const;

  [[nodiscard]] const Eigen::Isometry3d& imu_from_camera() const { return imu_from_camera_; }

 private:
  const ImuRecord& imu_;
  Eigen::Isometry3d imu_from_camera_;
  Eigen::Vector3d bias_;
  double lag_;
};

}  // namespace marvio
