// The offset between the cameras' clock and the IMU's, the steady rate at which it drifts, and
// whether uneven stamps are errors (see frame_clock.h).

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

// At 0 the stamps are right as they are, and at 1 the exposures are evenly spaced. It belongs to the
// driver and not to the rig, so no calibration holds it.
const CalibrationModel kJitterShareModel = {
    [](const Calibration& /*given*/, const OnlineCalibrationOptions& options) {
      const bool estimated = options.time_offset && options.stamp_jitter;
      return ScalarPart(kJitterShareBlock, "jitter_share", estimated ? 0.5 : 0, 0.5, estimated);
    },
    [](const BlockLookup& /*blocks*/, Calibration& /*calibration*/) {}};

}  // namespace marvio
