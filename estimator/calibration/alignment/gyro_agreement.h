#pragma once

#include <cmath>
#include <numbers>
#include <span>

#include "marvio/estimator/calibration/alignment/image_turn.h"
#include "marvio/estimator/calibration/alignment/imu_record.h"

namespace marvio {

inline constexpr int kFewestTurns = 8;
// Online calibration mends anything within these two.
inline constexpr double kAngleLimit = 10 * std::numbers::pi / 180;
inline constexpr double kLagLimit = 0.05;  // s

// The best fit of: gyroscope's rate (lag later) = imu_from_camera * image rate + bias.
// Rates are RMS in rad/s, and angles in radians. A sigma is infinite where nothing was found.
struct GyroAgreement {
  int turns = 0;
  Eigen::Matrix3d imu_from_camera = Eigen::Matrix3d::Identity();
  Eigen::Vector3d bias = Eigen::Vector3d::Zero();
  double lag = 0;  // s, beyond the calibrated time offset
  double lag_sigma = HUGE_VAL;
  double motion = 0;    // how much the gyroscope's rate varies
  double residual = 0;  // how much of that the fit leaves

  double angle = 0;                 // from the calibrated rotation
  double angle_sigma = HUGE_VAL;    // about that axis
  double weakest_sigma = HUGE_VAL;  // about the axis that the motion reveals least
  double inverse_angle = 0;         // from the inverse of the calibrated rotation
  bool mirror_fits = false;         // far better than any rotation
  bool gyro_is_far_faster = false;

  // Whether the fit explains enough of the motion for its lag and rotation to mean anything.
  [[nodiscard]] bool Fits() const { return residual < 0.3 * motion; }
  // Whether there was plenty of motion, and much of it is left.
  [[nodiscard]] bool IsUnexplained() const {
    return turns >= 2 * kFewestTurns && motion > 0.1 && residual > 0.4 * motion;
  }

  [[nodiscard]] bool LagIsKnown() const { return Fits() && 3 * lag_sigma < kLagLimit; }

  // These hold only beyond doubt.
  [[nodiscard]] bool LagExceeds(double limit) const {
    return Fits() && std::abs(lag) - 3 * lag_sigma > limit;
  }
  [[nodiscard]] bool RotationIsRight() const {
    return turns >= 2 * kFewestTurns && residual < 0.2 * motion && !mirror_fits &&
           angle + 3 * weakest_sigma < kAngleLimit;
  }
  [[nodiscard]] bool RotationIsWrong() const {
    return Fits() && angle - 3 * angle_sigma > kAngleLimit;
  }
};

// The fit at just this lag, and at the best one that lies downhill from it. There must be turns.
GyroAgreement CompareAtLag(std::span<const ImageTurn> turns, const ImuRecord& imu,
                           const Eigen::Matrix3d& calibrated, double lag);
GyroAgreement CompareNearLag(std::span<const ImageTurn> turns, const ImuRecord& imu,
                             const Eigen::Matrix3d& calibrated, double lag);

// Compares turns seen in the images with what the gyroscope measured. It looks for lags of over a
// second, and of up to a minute if something seems wrong. `calibrated` is imu_from_camera; with
// fewer than kFewestTurns, the result only repeats it.
GyroAgreement CompareWithGyro(std::span<const ImageTurn> turns, const ImuRecord& imu,
                              const Eigen::Matrix3d& calibrated);

}  // namespace marvio
