#pragma once

#include <vector>

#include "marvio/estimator/aiding_input.h"
#include "marvio/estimator/calibration.h"
#include "marvio/frontend/feature_observation.h"

// Each throws std::invalid_argument, with the cause, for input that no rig gives.

namespace marvio {

void CheckCalibration(const Calibration& calibration);
void CheckImuSample(const ImuSample& sample);
void CheckAiding(const PositionFix& fix);
void CheckAiding(const WheelSpeed& speed);

// Also sorts them by track, then camera.
void CheckObservations(std::vector<FeatureObservation>& observations,
                       const Calibration& calibration);

bool IsRigid(const Eigen::Isometry3d& transform);

}  // namespace marvio
