#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// A queue of IMU samples whose writers never wait for its one reader, and never allocate. A fresh
// page of memory, or a lock that the reader holds, would each cost a driver tens of microseconds.
class SampleRing {
 public:
  static constexpr std::int64_t kCapacity = 65536;

  // False if it is full.
  bool Push(const ImuSample& sample) {
    const std::scoped_lock lock(writers_);
    if (pushed_ - popped_ == kCapacity) return false;
    slots_[pushed_ % kCapacity] = sample;
    ++pushed_;
    return true;
  }

  std::optional<ImuSample> Pop() {
    if (popped_ == pushed_) return std::nullopt;
    const ImuSample sample = slots_[popped_ % kCapacity];
    ++popped_;
    return sample;
  }

  [[nodiscard]] std::int64_t pushed() const { return pushed_; }
  [[nodiscard]] std::int64_t popped() const { return popped_; }

 private:
  std::vector<ImuSample> slots_ = std::vector<ImuSample>(kCapacity);
  std::mutex writers_;
  std::atomic<std::int64_t> pushed_ = 0;
  std::atomic<std::int64_t> popped_ = 0;
};

}  // namespace marvio
