#include "marvio/estimator/input/imu_monitor.h"

#include <algorithm>
#include <utility>

namespace marvio {
namespace {

constexpr double kSameReading = 1e-6;  // relative; noise never leaves two samples so close
constexpr double kLostShare = 0.5;     // of a clipped reading or a knock, at one sigma

constexpr double kSmoothTime = 0.1;  // s
constexpr double kShakeTime = 1;     // s
constexpr double kKnockTime = 0.02;  // s, for which a knock's error keeps its sign at least
// A knock stands out from the smooth signal by both of these.
constexpr double kSmallestKnock = 8;  // m/s^2
constexpr double kKnockOverShake = 4;

}  // namespace

Eigen::Array3d ImuMonitor::Range::Add(const Eigen::Vector3d& reading, double seconds) {
  constexpr double kLongestClipping = 0.5;  // s, for which the error is taken to keep its sign
  const Eigen::Array3d size = reading.array().abs();
  const Eigen::Array3d from_limit =
      (reading.array() - highest_).abs().min((reading.array() - lowest_).abs());
  // A simulated sensor without noise repeats all its axes, and within its range.
  const Eigen::Array3d before = std::exchange(last_, reading.array());
  if ((before == last_).all() && clipped_seconds_.isZero()) return Eigen::Array3d::Zero();
  // The error keeps its sign, so the variance of its integral grows with the square of the time.
  clipped_seconds_ = (from_limit < kSameReading * size)
                         .select((clipped_seconds_ + seconds).min(kLongestClipping), 0);
  highest_ = highest_.max(last_);
  lowest_ = lowest_.min(last_);
  return 2 * (kLostShare * size).square() * clipped_seconds_;
}

double ImuMonitor::KnockOf(const Eigen::Vector3d& accel, double seconds) {
  seconds_ += seconds;
  const auto rate = [&](double memory) { return seconds / std::min(seconds_, memory + seconds); };
  const Eigen::Vector3d jolt = accel - smooth_accel_;
  const double limit = std::max(kSmallestKnock, kKnockOverShake * std::sqrt(usual_shake_));
  // A knock counts only up to the limit, or it would hide its own end.
  const Eigen::Vector3d counted = jolt * std::min(1.0, limit / jolt.norm());
  smooth_accel_ += rate(kSmoothTime) * counted;
  usual_shake_ += rate(kShakeTime) * (counted.squaredNorm() - usual_shake_);
  knock_seconds_ = jolt.norm() > limit ? knock_seconds_ + seconds : 0;
  if (knock_seconds_ == 0) return 0;
  return 2 * kLostShare * kLostShare * jolt.squaredNorm() * std::max(knock_seconds_, kKnockTime);
}

ImuDoubt ImuMonitor::Add(const ImuSample& sample) {
  const std::optional<Nanoseconds> before = std::exchange(last_stamp_, sample.stamp);
  if (!before || sample.stamp <= *before) {
    smooth_accel_ = sample.accel;
    return {};
  }
  const double seconds = ToSeconds(sample.stamp - *before);
  return {gyro_range_.Add(sample.gyro, seconds),
          accel_range_.Add(sample.accel, seconds) + KnockOf(sample.accel, seconds)};
}

}  // namespace marvio
