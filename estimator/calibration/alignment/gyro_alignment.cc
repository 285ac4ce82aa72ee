#include "marvio/estimator/calibration/alignment/gyro_alignment.h"

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

GyroAlignment::GyroAlignment(const ImuRecord& imu, const GyroAgreement& agreement,
                             const Eigen::Isometry3d& calibrated)
    : imu_(imu),
      imu_from_camera_(calibrated),
      bias_(agreement.bias),
      lag_(agreement.LagExceeds(0) ? agreement.lag : 0) {
  if (agreement.Fits() && agreement.angle > 3 * agreement.angle_sigma) {
    imu_from_camera_.linear() = agreement.imu_from_camera;
  }
}

Eigen::Vector3d GyroAlignment::RateAt(Nanoseconds stamp) const {
  constexpr Nanoseconds kReach = ToNanoseconds(0.015);  // averages vibration out
  return imu_from_camera_.linear().transpose() *
         (imu_.MeanRate(stamp - kReach, stamp + kReach, lag_) - bias_);
}

std::optional<Eigen::Quaterniond> GyroAlignment::Turn(const Stretch& stretch) const {
  const std::vector<ImuStep> steps = Steps(stretch);
  if (steps.empty()) return std::nullopt;
  Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
  for (const ImuStep& step : steps) turn *= Exp(ToSeconds(step.duration) * step.gyro);
  const Eigen::Quaterniond mount(imu_from_camera_.linear());
  return mount.conjugate() * turn * mount;
}

std::vector<ImuStep> GyroAlignment::Steps(const Stretch& stretch) const {
  std::vector<ImuStep> steps = imu_.Steps(stretch.begin, stretch.end, lag_);
  for (ImuStep& step : steps) step.gyro -= bias_;
  return steps;
}

}  // namespace marvio
