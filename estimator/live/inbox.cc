#include "marvio/estimator/live/inbox.h"

namespace marvio {

InputStatus Inbox::Push(LiveInput input) {
  LiveInput dropped;  // its pixels are freed after the lock
  const std::scoped_lock lock(mutex_);
  if (std::ssize(others_) >= SampleRing::kCapacity) {
    ++refused_;
    return InputStatus::kQueueFull;
  }
  frames_ += IsFrameInput(input);
  if (frames_ > max_frames_) {
    // From the back, since speeds pile up at the front while the estimator stands still.
    auto oldest = others_.end();
    for (int frames = 0; frames < max_frames_;) frames += IsFrameInput((--oldest)->input);
    dropped = std::move(oldest->input);
    others_.erase(oldest);
    --frames_;
    ++dropped_;
  }
  others_.push_back({std::move(input), {samples_.pushed(), ++pushed_}});
  return InputStatus::kAccepted;
}

std::optional<LiveInput> Inbox::Pop() {
  const std::scoped_lock lock(mutex_);
  worked_off_ = {samples_.popped(), popped_};
  if (others_.empty() || others_.front().mark.samples > samples_.popped()) return samples_.Pop();
  Item item = std::move(others_.front());
  others_.pop_front();
  popped_ = item.mark.others;
  frames_ -= IsFrameInput(item.input);
  return std::move(item.input);
}

Inbox::Mark Inbox::End() const {
  const std::scoped_lock lock(mutex_);
  return {samples_.pushed(), pushed_};
}

bool Inbox::HasWorkedOff(const Mark& mark) const {
  const std::scoped_lock lock(mutex_);
  return worked_off_.samples >= mark.samples && worked_off_.others >= mark.others;
}

LiveStatus Inbox::Status() const {
  const std::scoped_lock lock(mutex_);
  return {.frames_dropped = dropped_, .refused = refused_, .waiting_frames = frames_, .error = ""};
}

}  // namespace marvio
