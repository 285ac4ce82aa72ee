#pragma once

#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/frontend/feature_observation.h"

// Each throws std::invalid_argument, with the cause, for input that no rig gives.

namespace marvio {

void CheckCalibration(const Calibration& calibration);
void CheckImuSample(const ImuSample& sample);

// Also sorts them by track, then camera.
void CheckObservations(std::vector<FeatureObservation>& observations,
                       const Calibration& calibration);

}  // namespace marvio
