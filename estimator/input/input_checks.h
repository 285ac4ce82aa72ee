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

// Whether an accelerometer in m/s^2 can read this much for most of the time. A racing drone pulls
// a few g for most of its flight.
inline bool IsUsualAccel(double magnitude, double gravity) {
  return magnitude >= 0.6 * gravity && magnitude <= 4 * gravity;
}

}  // namespace marvio
