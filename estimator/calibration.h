#pragma once

#include <optional>
#include <string>
#include <vector>

#include "marvio/factors/imu_types.h"
#include "marvio/frontend/rig.h"

namespace marvio {

struct Calibration {
  std::vector<RigCamera> cameras;  // one or two
  double time_offset = 0;          // seconds; IMU time = image stamp + time_offset
  ImuNoise imu_noise;              // of the sensor at rest; see ImuOptions
  ImuIntrinsics imu_intrinsics{};
  // Seconds from the exposure of an image's first row to that of its last; the stamp is the middle
  // row's. Zero for a global shutter, and empty if it is not known.
  std::optional<double> readout{};
  double clock_drift = 0;  // by which time_offset grows in each second after the first frame
};

// One number of the calibration that is estimated while running.
struct CalibrationParameter {
  std::string name;  // such as "cam0_fx"
  double value = 0;
  double sigma = 0;
  double given = 0;  // the value and the sigma that the estimate started from
  double given_sigma = 0;
};

}  // namespace marvio
