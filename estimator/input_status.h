#pragma once

#include <cstdint>

namespace marvio {

enum class InputStatus : std::uint8_t {
  kAccepted,
  kOutOfOrder,  // not later than the last input of its kind; ignored
  kTooLate,     // a frame 10 minutes behind the IMU, or other input behind the window; ignored
  kImuStalled,  // 1000 frames already wait for IMU samples, or 100,000 fixes or speeds; ignored
  kQueueFull,   // LiveOdometry's estimator has stood still for minutes; ignored
};

}  // namespace marvio
