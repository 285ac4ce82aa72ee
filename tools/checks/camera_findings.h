#pragma once

#include <optional>

#include "marvio/estimator/calibration/alignment/accel_axes.h"
#include "marvio/estimator/calibration/alignment/gyro_agreement.h"
#include "marvio/tools/checks/lens_fit.h"
#include "marvio/tools/checks/turn_log.h"

namespace marvio {

// What one camera's tracks and the IMU show of each other.
struct CameraFindings {
  int camera = 0;
  GyroAgreement gyro{};
  LensFit lens{};
  std::optional<AccelAxes> accel{};  // empty if it was not examined
  // Whether FitsAsCalibrated(), which outweighs a fault in `gyro` and `lens`.
  bool fits_as_calibrated = false;
  bool mostly_fixed = false;  // in most stretches, most tracks stayed where they were in the image
};

// All that a whole log shows. The accelerometer is examined with camera 0.
CameraFindings ExamineCamera(const TurnLog& log, const ImuRecord& imu, const RigCamera& camera,
                             int index);

}  // namespace marvio
