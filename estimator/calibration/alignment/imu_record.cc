#include "marvio/estimator/calibration/alignment/imu_record.h"

#include <algorithm>

#include "marvio/estimator/input/imu_buffer.h"

namespace marvio {

ImuRecord::ImuRecord(std::span<const ImuSample> samples, double time_offset)
    : samples_(samples),
      integral_(samples.size(), Eigen::Vector3d::Zero()),
      time_offset_(time_offset) {
  for (std::size_t i = 1; i < samples.size(); ++i) {
    integral_[i] = integral_[i - 1] + 0.5 * ToSeconds(samples[i].stamp - samples[i - 1].stamp) *
                                          (samples[i].gyro + samples[i - 1].gyro);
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

std::vector<ImuStep> ImuRecord::Steps(Nanoseconds begin, Nanoseconds end, double lag) const {
  if (!Covers(begin, end, lag)) return {};
  const Nanoseconds shift = ToNanoseconds(time_offset_ + lag);
  begin += shift;
  end += shift;
  ImuBuffer buffer;
  const std::size_t last = FirstFrom(end);
  for (std::size_t i = FirstFrom(begin) - 1; i <= last; ++i) buffer.Add(samples_[i]);
  return buffer.Steps(begin, end);
}

std::size_t ImuRecord::FirstFrom(Nanoseconds stamp) const {
  return std::partition_point(samples_.begin(), samples_.end() - 1,
                              [&](const ImuSample& each) { return each.stamp < stamp; }) -
         samples_.begin();
}

Eigen::Vector3d ImuRecord::IntegralAt(Nanoseconds stamp) const {
  const std::size_t next = FirstFrom(stamp);
  return integral_[next] + ToSeconds(stamp - samples_[next].stamp) * samples_[next].gyro;
}

}  // namespace marvio
