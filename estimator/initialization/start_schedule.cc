#include "marvio/estimator/initialization/start_schedule.h"

#include <glog/logging.h>

#include <utility>

#include "marvio/estimator/window/triangulation.h"

namespace marvio {

bool StartSchedule::IsDue(const Window& window, bool at_rest) {
  constexpr double kStereoWait = 0.5;  // s, as long as it takes to tell rest
  constexpr double kRetryStep = 0.2;   // s, added to the wait by each start that fails
  constexpr double kLongestRetry = 1;  // s
  const Nanoseconds now = window.frames().back().stamp;
  if (initializer_ || (postponed_to_ && now < *postponed_to_)) return false;
  postponed_to_.reset();
  const double wait = SeesInStereo(window) ? kStereoWait : options_.start.min_wait;
  if (window.frames().size() < 2 || (!at_rest && window.Span() < wait)) return false;
  // The same frames would mostly fail again, and a start costs as much as dozens of solves.
  const Nanoseconds pause = ToNanoseconds(std::min(kRetryStep * failures_, kLongestRetry));
  return failures_ == 0 || now >= last_begun_ + pause;
}

void StartSchedule::Begin(Window gathered) {
  VLOG(1) << "initialize: over " << gathered.Span() << " s";
  last_begun_ = gathered.frames().back().stamp;
  initializer_ = std::make_unique<Initializer>(std::move(gathered), options_);
}

std::optional<Window> StartSchedule::GoOn(const Window& window) {
  if (!initializer_) return std::nullopt;
  effort_ += initializer_->Work();
  if (!initializer_->is_done() || !window.frames().back().keyframe) return std::nullopt;
  std::optional<Window> initialized = std::exchange(initializer_, nullptr)->TakeResult();
  VLOG(1) << "initialize: " << (initialized ? "done" : "no fit");
  failures_ = initialized ? 0 : failures_ + 1;
  return initialized;
}

bool StartSchedule::WaitsForKeyframe(const Window& window) const {
  if (postponed_to_) return window.frames().back().stamp >= *postponed_to_;
  return initializer_ && initializer_->is_done() && window.Span() >= options_.start.max_wait;
}

}  // namespace marvio
