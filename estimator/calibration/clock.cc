// The offset between the cameras' clock and the IMU's, and the steady rate at which it drifts.

#include "marvio/estimator/calibration/calibration_model.h"

namespace marvio {

const CalibrationModel kTimeOffsetModel = {
    [](const Calibration& given, const OnlineCalibrationOptions& options) {
      return ScalarPart(kTimeOffsetBlock, "time_offset", given.time_offset,
                        options.time_offset_sigma, options.time_offset);
    },
    [](const BlockLookup& blocks, Calibration& calibration) {
      calibration.time_offset = *blocks({kTimeOffsetBlock, 0}).data();
    }};

const CalibrationModel kClockDriftModel = {
    [](const Calibration& given, const OnlineCalibrationOptions& options) {
      return ScalarPart(kClockDriftBlock, "clock_drift", given.clock_drift,
                        options.clock_drift_sigma, options.time_offset && options.clock_drift);
    },
    [](const BlockLookup& blocks, Calibration& calibration) {
      calibration.clock_drift = *blocks({kClockDriftBlock, 0}).data();
    }};

}  // namespace marvio
