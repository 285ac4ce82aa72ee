#pragma once

#include <array>
#include <memory>
#include <vector>

#include "marvio/config/calibration_file.h"
#include "marvio/estimator/frame_result.h"

namespace marvio {

// The noise that the estimator assumed at a frame, in the order of kNoiseNames.
std::array<double, kNoiseNames.size()> NoiseInUse(const FrameResult& result);

// What a run learns of its sensors, gathered frame by frame.
class CalibrationLog {
 public:
  void Add(const FrameResult& result);

  // The last estimates, and the median noise of the keyframes. The last noise would say little,
  // since most recordings end at rest with their motors off.
  [[nodiscard]] LearnedCalibration Learned() const;

 private:
  std::shared_ptr<const std::vector<CalibrationParameter>> parameters_;
  std::array<std::vector<double>, kNoiseNames.size()> noise_;
};

}  // namespace marvio
