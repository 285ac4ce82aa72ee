#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "marvio/factors/imu_types.h"

namespace marvio {

// A queue of IMU samples for one writer and one reader. The writer never waits and never allocates.
// A fresh page of memory, or a lock that the reader holds, would each cost a driver tens of
// microseconds.
class SampleRing {
 public:
  static constexpr std::int64_t kCapacity = 65536;

  // False if it is full.
  bool Push(const ImuSample& sample) {
    const std::int64_t next = pushed_;
    if (next == limit_) limit_ = popped_ + kCapacity;
    if (next == limit_) return false;
    slots_[next % kCapacity] = sample;
    // A stronger order would wait for the slot's cache line.
    pushed_.store(next + 1, std::memory_order_release);
    return true;
  }

  std::optional<ImuSample> Pop() {
    if (popped_ == pushed_) return std::nullopt;
    ImuSample sample = slots_[popped_ % kCapacity];
    ++popped_;
    return sample;
  }

  [[nodiscard]] std::int64_t pushed() const { return pushed_; }
  [[nodiscard]] std::int64_t popped() const { return popped_; }

 private:
  // A writer comes with cold caches, so it should need few lines of them.
  alignas(64) std::int64_t limit_ = kCapacity;  // up to which there is known to be room
  std::atomic<std::int64_t> pushed_ = 0;
  std::unique_ptr<ImuSample[]> slots_ = std::make_unique<ImuSample[]>(kCapacity);
  alignas(64) std::atomic<std::int64_t> popped_ = 0;
};

}  // namespace marvio
