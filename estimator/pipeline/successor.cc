#include "marvio/estimator/pipeline/successor.h"

#include <algorithm>
#include <ranges>

namespace marvio {

Successor::Successor(const Calibration& calibration, const OdometryOptions& options,
                     const Estimator& former, const std::deque<KeptFrame>& frames,
                     const ImuBuffer& imu)
    : estimator_(calibration, options),
      former_(&former),
      lead_(ToNanoseconds(std::max(options.start.min_wait, options.start.max_wait) +
                          options.keyframes.max_interval)),
      begin_(imu.first_stamp()) {
  estimator_.Succeed(former);
  const auto posed = std::ranges::find_if(frames, [](auto& each) { return !!each.estimate; });
  if (posed == frames.end()) {
    calls_left_ = 0;
    return;
  }
  first_pose_ = posed->estimate->state.stamp;
  // The window must not grow while it waits for that pose's time.
  begin_ = std::max(begin_, *first_pose_ - lead_);
}

void Successor::CatchUp(const std::deque<KeptFrame>& frames, const ImuBuffer& imu,
                        Nanoseconds time) {
  if (is_ready()) return;
  const std::size_t first = CountReplayed(frames);
  // The newest frame may yet get factors.
  const std::size_t backlog = frames.size() - std::min(first + 1, frames.size());
  const double limit = estimator_.effort() + kEffortOfAFrame;
  --calls_left_;
  for (const KeptFrame& frame : frames | std::views::drop(first) | std::views::take(backlog)) {
    Replay(frame, frames, imu, time);
    if (estimator_.effort() >= limit) return;
  }
  if (!first_pose_) calls_left_ = 0;
}

Nanoseconds Successor::TakeOver(std::deque<KeptFrame>& frames, const ImuBuffer& imu,
                                Nanoseconds time, Estimator& former) {
  if (!first_pose_ && !last_time_) estimator_.PostponeStart(time);
  for (const KeptFrame& frame : frames | std::views::drop(CountReplayed(frames))) {
    Replay(frame, frames, imu, time);
  }
  if (first_pose_) {
    // The frames were too few for a start, so the last pose is held until there has been one.
    estimator_.Retrace(frames.back().estimate, ToSeconds(lead_));
  } else {
    frames = std::move(replayed_);
  }
  estimator_.ForgetReported();
  former = std::move(estimator_);
  return last_time_.value_or(time);
}

// Those that were passed over count too.
std::size_t Successor::CountReplayed(const std::deque<KeptFrame>& frames) const {
  const auto next = std::ranges::find_if(frames, [this](const KeptFrame& frame) {
    return replayed_.empty() ? estimator_.ExposureTime(frame.image_stamp, {}) >= begin_
                             : frame.image_stamp > replayed_.back().image_stamp;
  });
  return next - frames.begin();
}

void Successor::Replay(const KeptFrame& frame, const std::deque<KeptFrame>& frames,
                       const ImuBuffer& imu, Nanoseconds time) {
  const Nanoseconds stamp = estimator_.ExposureTime(frame.image_stamp, last_time_);
  if (stamp >= time || stamp < imu.first_stamp()) return;
  // The camera may have paused for so long that the samples are gone.
  const Nanoseconds before = last_time_ >= imu.first_stamp() ? last_time_.value() : stamp;
  estimator_.Predict({frame.image_stamp, stamp, imu.Steps(before, stamp)});
  if (first_pose_) {
    estimator_.Retrace(GivenOutAt(stamp, frames, imu), ToSeconds(stamp - *first_pose_));
  }
  estimator_.Correct(frame.features, frame.keyframe);
  estimator_.Slide();
  const FrameEstimate report = estimator_.Report();
  if (report.estimate && report.health != Health::kRecovering) first_pose_.reset();
  for (const UserFactor& factor : frame.factors) estimator_.AddFactor(factor);
  last_time_ = stamp;
  replayed_.emplace_back(frame).estimate = first_pose_ ? std::nullopt : report.estimate;
}

// What went out is a claim about a time on the IMU's clock, whichever frame it was made for.
std::optional<Estimate> Successor::GivenOutAt(Nanoseconds time, const std::deque<KeptFrame>& frames,
                                              const ImuBuffer& imu) const {
  const auto last = std::ranges::find_last_if(frames, [&](const KeptFrame& frame) {
    return frame.estimate && frame.estimate->state.stamp <= time;
  });
  if (last.empty()) return std::nullopt;
  const Estimate& given = last.front().estimate.value();
  return former_->Carried(given, imu.Steps(std::max(given.state.stamp, imu.first_stamp()), time));
}

}  // namespace marvio
