#pragma once

#include <deque>

#include "marvio/estimator/input_status.h"
#include "marvio/estimator/window/window.h"

// How position fixes and wheel speeds wait for the window, and stay a while after it.

namespace marvio {

// For so long they can still be of use: to find the heading, or to rebuild a prior.
inline constexpr Nanoseconds kAidingMemory = ToNanoseconds(60);

// Keeps the stamps of `list` rising, and at least `spacing` apart. One that follows sooner is
// accepted and passed over.
template <class Item>
InputStatus AppendStamped(const Item& item, Nanoseconds spacing, const Window& window,
                          std::deque<Item>& list) {
  constexpr std::size_t kMostHeld = 100'000;
  constexpr Nanoseconds kStray = ToNanoseconds(10);
  const std::deque<Frame>& frames = window.frames();
  if (!frames.empty() && item.stamp < frames.front().stamp) return InputStatus::kTooLate;
  // One stamp that lies far ahead would otherwise shut out all that follow.
  if (!list.empty() && list.back().stamp > item.stamp + kStray &&
      (list.size() == 1 || list.end()[-2].stamp < item.stamp)) {
    list.pop_back();
  }
  if (!list.empty() && item.stamp <= list.back().stamp) return InputStatus::kOutOfOrder;
  if (list.size() >= kMostHeld) return InputStatus::kImuStalled;
  if (list.empty() || item.stamp - list.back().stamp >= spacing) list.push_back(item);
  return InputStatus::kAccepted;
}

template <class Item>
void EraseAfter(Nanoseconds time, std::deque<Item>& list) {
  while (!list.empty() && list.back().stamp > time) list.pop_back();
}

// What lies before this time is forgotten.
inline Nanoseconds AidingHorizon(const Window& window) {
  return std::min(window.frames().front().stamp - ToNanoseconds(1),
                  window.frames().back().stamp - kAidingMemory);
}

}  // namespace marvio
