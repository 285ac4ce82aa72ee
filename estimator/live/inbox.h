#pragma once

#include <deque>
#include <mutex>
#include <variant>

#include "marvio/estimator/live/sample_ring.h"
#include "marvio/estimator/live_odometry.h"

namespace marvio {

struct ImagesInput {
  Nanoseconds stamp = 0;
  std::vector<cv::Mat> images;
};

struct FeaturesInput {
  Nanoseconds stamp = 0;
  std::vector<FeatureObservation> features;
};

using LiveInput = std::variant<ImuSample, ImagesInput, FeaturesInput, PositionFix, WheelSpeed>;

inline bool IsFrameInput(const LiveInput& input) {
  return std::holds_alternative<ImagesInput>(input) || std::holds_alternative<FeaturesInput>(input);
}

// The input that waits for the estimator. It comes out in the order of its arrival, which tells a
// gap from a step of a clock. Any thread may push, and one pops.
class Inbox {
 public:
  explicit Inbox(int max_frames) : max_frames_(max_frames) {}

  // Calls of this one must not overlap.
  InputStatus PushImu(const ImuSample& sample) {
    if (samples_.Push(sample)) return InputStatus::kAccepted;
    ++refused_;
    return InputStatus::kQueueFull;
  }
  InputStatus Push(LiveInput input);  // of any other kind

  // The call also says that the input before has been worked off.
  std::optional<LiveInput> Pop();

  // A place in the input: so many samples, and so many others.
  struct Mark {
    std::int64_t samples = 0;
    std::int64_t others = 0;
  };
  [[nodiscard]] Mark End() const;
  [[nodiscard]] bool HasWorkedOff(const Mark& mark) const;

  // With the counts that are known here.
  [[nodiscard]] LiveStatus Status() const;

 private:
  struct Item {
    LiveInput input;
    Mark mark;  // just after it
  };

  int max_frames_;
  SampleRing samples_;
  std::atomic<std::int64_t> refused_ = 0;
  mutable std::mutex mutex_;
  std::deque<Item> others_;
  std::int64_t pushed_ = 0;
  std::int64_t popped_ = 0;
  Mark worked_off_;
  int frames_ = 0;  // that wait
  std::int64_t dropped_ = 0;
};

}  // namespace marvio
