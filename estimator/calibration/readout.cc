// The readout time of a rolling shutter, which all cameras of a rig share.

#include "marvio/estimator/calibration/calibration_model.h"

namespace marvio {
namespace {

constexpr double kGivenReadoutShare = 0.1;  // of the uncertainty of one that is not given

}  // namespace

const CalibrationModel kReadoutModel = {
    [](const Calibration& given, const OnlineCalibrationOptions& options) {
      return ScalarPart(kReadoutBlock, "readout", given.readout.value_or(0),
                        options.readout_sigma * (given.readout ? kGivenReadoutShare : 1),
                        options.rolling_shutter);
    },
    [](const BlockLookup& blocks, Calibration& calibration) {
      const Block& readout = blocks({kReadoutBlock, 0});
      if (!readout.constant()) calibration.readout = *readout.data();
    }};

}  // namespace marvio
