#include "marvio/estimator/calibration/alignment/imu_record.h"

#include <algorithm>
#include <utility>

#include "marvio/estimator/input/imu_buffer.h"

namespace marvio {

ImuRecord::ImuRecord(std::span<const ImuSample> samples, double time_offset,
                     ImuIntrinsics intrinsics)
    : samples_(samples),
      integral_(samples.size(), Eigen::Vector3d::Zero()),
      time_offset_(time_offset),
      intrinsics_(std::move(intrinsics)) {
  Eigen::Vector3d rate = Corrected(0).gyro;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const Eigen::Vector3d before = std::exchange(rate, Corrected(i).gyro);
    integral_[i] = integral_[i - 1] +
                   0.5 * ToSeconds(samples[i].stamp - samples[i - 1].stamp) * (rate + before);
  }
}

Eigen::Vector3d ImuRecord::MeanRate(Nanoseconds begin, Nanoseconds end, double lag) const {
  const Nanoseconds shift = ToNanoseconds(time_offset_ + lag);
  return (IntegralAt(end + shift) - IntegralAt(begin + shift)) / ToSeconds(end - begin);
}

bool ImuRecord::Covers(Nanoseconds begin, Nanoseconds end, double lag) const {
  const Nanoseconds shift = ToNanoseconds(time_offset_ + lag);
  return begin + shift > samples_.front().stamp && end + shift <= samples_.back().stamp;
}

bool ImuRecord::HasGap(Nanoseconds begin, Nanoseconds end) const {
  constexpr Nanoseconds kLongestSpacing = ToNanoseconds(0.11);
  const Nanoseconds shift = ToNanoseconds(time_offset_);
  const std::size_t last = FirstFrom(end + shift);
  for (std::size_t i = std::max<std::size_t>(FirstFrom(begin + shift), 1); i <= last; ++i) {
    if (samples_[i].stamp - samples_[i - 1].stamp > kLongestSpacing) return true;
  }
  return false;
}

std::vector<ImuStep> ImuRecord::Steps(Nanoseconds begin, Nanoseconds end, double lag) const {
  if (!Covers(begin, end, lag)) return {};
  const Nanoseconds shift = ToNanoseconds(time_offset_ + lag);
  begin += shift;
  end += shift;
  ImuBuffer buffer;
  const std::size_t last = FirstFrom(end);
  for (std::size_t i = FirstFrom(begin) - 1; i <= last; ++i) buffer.Add(Corrected(i));
  return buffer.Steps(begin, end);
}

std::size_t ImuRecord::FirstFrom(Nanoseconds stamp) const {
  return std::partition_point(samples_.begin(), samples_.end() - 1,
                              [&](const ImuSample& each) { return each.stamp < stamp; }) -
         samples_.begin();
}

ImuSample ImuRecord::Corrected(std::size_t index) const {
  const ImuSample& sample = samples_[index];
  const Eigen::Vector3d accel = intrinsics_.accel * sample.accel;
  return {sample.stamp, intrinsics_.gyro * (sample.gyro - intrinsics_.gyro_by_accel * accel),
          accel};
}

Eigen::Vector3d ImuRecord::IntegralAt(Nanoseconds stamp) const {
  const std::size_t next = FirstFrom(stamp);
  return integral_[next] + ToSeconds(stamp - samples_[next].stamp) * Corrected(next).gyro;
}

}  // namespace marvio
