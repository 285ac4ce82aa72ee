#pragma once

#include <vector>

#include "marvio/factors/imu_types.h"
#include "marvio/frontend/rig.h"

namespace marvio {

struct Calibration {
  std::vector<RigCamera> cameras;  // one or two
  double time_offset = 0;          // seconds; IMU time = image stamp + time_offset
  ImuNoise imu_noise;              // of the sensor at rest; see ImuOptions
};

}  // namespace marvio
