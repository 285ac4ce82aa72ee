#include "marvio/estimator/input/input_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace marvio {
namespace {

constexpr double kLargestRate = 1e3;          // rad/s
constexpr double kLargestAcceleration = 1e5;  // m/s^2
constexpr double kLargestTimeOffset = 4e9;    // s; nanoseconds still fit in 64 bits
constexpr double kLargestClockDrift = 0.01;
constexpr double kLongestReadout = 0.2;  // s
constexpr std::size_t kMostObservations = 10000;

void Require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

void CheckAidingStamps(Nanoseconds stamp, Nanoseconds arrival) {
  Require(std::max(std::abs(ToSeconds(stamp)), std::abs(ToSeconds(arrival))) < kLargestTimeOffset,
          "a stamp is out of range; it is in nanoseconds");
}

}  // namespace

bool IsRigid(const Eigen::Isometry3d& transform) {
  const Eigen::Matrix3d rotation = transform.linear();
  return transform.matrix().allFinite() && rotation.isUnitary(1e-3) && rotation.determinant() > 0;
}

void CheckCalibration(const Calibration& calibration) {
  Require(!calibration.cameras.empty() && calibration.cameras.size() <= kMaxCameras,
          "a calibration needs one or two cameras");
  for (const RigCamera& camera : calibration.cameras) {
    Require(IsRigid(camera.imu_from_camera), "imu_from_camera is not a rigid transform");
  }
  Require(std::abs(calibration.time_offset) < kLargestTimeOffset,
          "the time offset is out of range");
  Require(std::abs(calibration.clock_drift) < kLargestClockDrift,
          "the clock's drift is out of range");
  Require(std::abs(calibration.readout.value_or(0)) < kLongestReadout,
          "the shutter's readout time is out of range; it is in seconds");
  const ImuIntrinsics& intrinsics = calibration.imu_intrinsics;
  Require(intrinsics.gyro.determinant() > 0 && intrinsics.accel.determinant() > 0 &&
              (intrinsics.gyro + intrinsics.accel + intrinsics.gyro_by_accel).allFinite(),
          "the IMU's intrinsics must be finite, and must not mirror its axes");
  const ImuNoise& noise = calibration.imu_noise;
  for (const double density :
       {noise.gyro_density, noise.accel_density, noise.gyro_random_walk, noise.accel_random_walk}) {
    Require(density > 0 && std::isfinite(density), "IMU noise must be positive");
  }
}

void CheckImuSample(const ImuSample& sample) {
  if (sample.gyro.norm() < kLargestRate && sample.accel.norm() < kLargestAcceleration) return;
  throw std::invalid_argument(
      fmt::format("the IMU sample at {} ns is not a number, or beyond any sensor", sample.stamp));
}

void CheckAiding(const PositionFix& fix) {
  constexpr double kFurthestFix = 1e8;  // m
  CheckAidingStamps(fix.stamp, fix.arrival);
  Require(fix.position.norm() < kFurthestFix, "a position fix is not a number, or beyond 1e8 m");
  const Eigen::Matrix3d& covariance = fix.covariance;
  Require(covariance.allFinite() && covariance.isApprox(covariance.transpose(), 1e-6) &&
              covariance(0, 0) > 0 && covariance.topLeftCorner<2, 2>().determinant() > 0 &&
              std::isnormal(covariance.determinant()) && covariance.determinant() > 0,
          "a position fix needs a symmetric and positive definite covariance");
}

void CheckAiding(const WheelSpeed& speed) {
  constexpr double kFastestWheel = 1e6;  // m/s
  CheckAidingStamps(speed.stamp, speed.arrival);
  Require(std::abs(speed.speed) < kFastestWheel, "a wheel speed is not a number, or beyond any");
}

void CheckObservations(std::vector<FeatureObservation>& observations,
                       const Calibration& calibration) {
  Require(observations.size() <= kMostObservations, "a frame may have at most 10000 observations");
  for (const FeatureObservation& observation : observations) {
    Require(observation.camera >= 0 && observation.camera < std::ssize(calibration.cameras),
            "an observation names a camera that the calibration lacks");
    Require(observation.pixel.allFinite() && std::isnormal(observation.weight.determinant()),
            "an observation's pixel is not a number, or its weight is singular");
  }
  const auto key = [](const FeatureObservation& one) { return std::tie(one.track, one.camera); };
  std::sort(observations.begin(), observations.end(),
            [&](const auto& a, const auto& b) { return key(a) < key(b); });
  const auto twin =
      std::adjacent_find(observations.begin(), observations.end(),
                         [&](const auto& a, const auto& b) { return key(a) == key(b); });
  Require(twin == observations.end(), "a frame has two observations of one track by one camera");
}

}  // namespace marvio
