#pragma once

#include <span>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// Makes one IMU of a gyroscope and an accelerometer that were sampled apart. The samples have the
// stamps of the faster sensor, and the slower is interpolated. Where the slower has a gap there is
// no sample either, so that the estimator knows of the gap. Each list's stamps strictly increase.
std::vector<ImuSample> JoinImuSensors(std::span<const ImuSample> gyro,
                                      std::span<const ImuSample> accel);

}  // namespace marvio
