#pragma once

#include <deque>
#include <vector>

#include "marvio/estimator/input/imu_monitor.h"

namespace marvio {

// Recent IMU samples, read as a signal that is linear between them.
class ImuBuffer {
 public:
  // Stamps must rise.
  void Add(const ImuSample& sample) { samples_.push_back({sample, monitor_.Add(sample)}); }

  // Forgets all that is not needed to read the signal from `stamp` on.
  void ForgetBefore(Nanoseconds stamp);
  // Forgets the samples at and after `stamp`.
  void ForgetFrom(Nanoseconds stamp);

  [[nodiscard]] bool empty() const { return samples_.empty(); }
  [[nodiscard]] Nanoseconds first_stamp() const { return samples_.front().stamp; }
  [[nodiscard]] Nanoseconds last_stamp() const { return samples_.back().stamp; }

  // One step for each stretch between samples. Both stamps must lie within those held.
  [[nodiscard]] std::vector<ImuStep> Steps(Nanoseconds begin, Nanoseconds end) const;

  // All samples up to the first at or after `stamp`, which must lie within those held.
  [[nodiscard]] std::vector<ImuSample> SamplesThrough(Nanoseconds stamp) const {
    return {samples_.begin(), FirstFrom(stamp) + 1};
  }

 private:
  struct Held : ImuSample {
    ImuDoubt doubt;
  };
  using Iterator = std::deque<Held>::const_iterator;

  [[nodiscard]] Iterator FirstFrom(Nanoseconds stamp) const;

  ImuMonitor monitor_;
  std::deque<Held> samples_;
};

}  // namespace marvio
