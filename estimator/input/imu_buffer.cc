#include "marvio/estimator/input/imu_buffer.h"

#include <algorithm>

namespace marvio {
namespace {

ImuStep StepBetween(const ImuSample& before, const ImuSample& after, Nanoseconds begin,
                    Nanoseconds end) {
  const Nanoseconds spacing = after.stamp - before.stamp;
  const double middle =
      (ToSeconds(begin - before.stamp) + ToSeconds(end - begin) / 2) / ToSeconds(spacing);
  return {end - begin, before.gyro + middle * (after.gyro - before.gyro),
          before.accel + middle * (after.accel - before.accel), spacing};
}

}  // namespace

void ImuBuffer::ForgetBefore(Nanoseconds stamp) {
  while (samples_.size() > 1 && samples_[1].stamp <= stamp) samples_.pop_front();
}

void ImuBuffer::ForgetFrom(Nanoseconds stamp) {
  while (!samples_.empty() && samples_.back().stamp >= stamp) samples_.pop_back();
}

std::vector<ImuStep> ImuBuffer::Steps(Nanoseconds begin, Nanoseconds end) const {
  std::vector<ImuStep> steps;
  for (auto after = FirstFrom(begin + 1); begin < end; ++after) {
    const Nanoseconds until = std::min(after->stamp, end);
    steps.push_back(StepBetween(*(after - 1), *after, begin, until));
    steps.back().doubt = {after->doubt.gyro.max(after[-1].doubt.gyro),
                          after->doubt.accel.max(after[-1].doubt.accel)};
    begin = until;
  }
  return steps;
}

ImuBuffer::Iterator ImuBuffer::FirstFrom(Nanoseconds stamp) const {
  return std::partition_point(samples_.begin(), samples_.end(),
                              [stamp](const ImuSample& sample) { return sample.stamp < stamp; });
}

}  // namespace marvio
