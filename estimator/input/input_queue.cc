#include "marvio/estimator/input/input_queue.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace marvio {
namespace {

constexpr std::size_t kMostWaitingFrames = 1000;

// One row of each image is enough to tell two exposures apart.
double DigestOf(const QueuedFrame::Images& images) {
  std::int64_t sum = 0;
  for (const cv::Mat& image : images) {
    if (image.empty()) continue;
    const std::uint8_t* row = image.ptr(image.rows / 2);
    sum = std::accumulate(row, row + image.cols, sum);
  }
  return static_cast<double>(sum);
}

double DigestOf(const QueuedFrame::Observations& observations) {
  double sum = 0;
  for (const FeatureObservation& observation : observations) sum += observation.pixel.sum();
  return sum;
}

void CopyPixels(QueuedFrame& frame) {
  auto* images = std::get_if<QueuedFrame::Images>(&frame.content);
  if (images == nullptr || !frame.borrowed) return;
  for (cv::Mat& image : *images) image = image.clone();
  frame.borrowed = false;
}

}  // namespace

InputStatus InputQueue::AddImu(const ImuSample& sample) {
  const Admission admission =
      timeline_.Add(Sensor::kImu, DistinctStamp(sample), sample.gyro.sum() + sample.accel.sum());
  held_samples_.resize(held_samples_.size() - admission.strays);
  strays_ += admission.strays;
  if (!admission.taken) return InputStatus::kOutOfOrder;
  held_samples_.push_back(sample);
  MovePlaced();
  return InputStatus::kAccepted;
}

// The samples of a packet may share a stamp, and the timeline takes only stamps that rise.
Nanoseconds InputQueue::DistinctStamp(const ImuSample& sample) {
  if (std::exchange(last_imu_stamp_, sample.stamp) != sample.stamp) samples_at_that_stamp_ = 0;
  if (!packets_.Add(sample) || !packets_.rhythm()) return sample.stamp;
  const int earlier = samples_at_that_stamp_++;
  return std::min(sample.stamp, std::numeric_limits<Nanoseconds>::max() - earlier) + earlier;
}

// The timeline also hears of the frames that cannot be kept, or they would look like a jump.
InputStatus InputQueue::AddFrame(QueuedFrame frame) {
  if (stalled_ && frame.stamp >= stalled_->first && frame.stamp <= stalled_->last) {
    return Retry(std::move(frame));
  }
  const double digest = std::visit([](const auto& each) { return DigestOf(each); }, frame.content);
  const Admission admission = timeline_.Add(Sensor::kCamera, frame.stamp, digest);
  for (std::size_t i = 0; i < admission.strays; ++i) {
    strays_ += held_frames_.back() ? 1 : 0;
    held_frames_.pop_back();
  }
  if (!admission.taken) return InputStatus::kOutOfOrder;
  InputStatus status = InputStatus::kAccepted;
  if (IsFull()) {
    status = InputStatus::kImuStalled;
    const bool continues = stalled_ && held_frames_.empty() && frame.stamp > stalled_->last;
    stalled_ = {continues ? stalled_->first : frame.stamp, frame.stamp};
  } else {
    stalled_.reset();
    if (timeline_.FrameIsTooLate()) status = InputStatus::kTooLate;
  }
  held_frames_.emplace_back();
  if (status == InputStatus::kAccepted) held_frames_.back() = std::move(frame);
  MovePlaced();
  return status;
}

bool InputQueue::IsFull() const {
  return frames_.size() + held_frames_.size() >= kMostWaitingFrames;
}

// The timeline already has this frame's stamp.
InputStatus InputQueue::Retry(QueuedFrame frame) {
  if (IsFull()) return InputStatus::kImuStalled;
  stalled_->first = frame.stamp + 1;
  if (held_frames_.empty()) {
    frame.placed = {frame.stamp + timeline_.camera_setting().shift, timeline_.camera_setting()};
    frames_.push_back(std::move(frame));
  } else if (frame.stamp == stalled_->last) {
    held_frames_.back() = std::move(frame);
  } else {
    return InputStatus::kOutOfOrder;
  }
  return InputStatus::kAccepted;
}

// Where a clock that was ahead has been set right, what it stamped meanwhile gives way.
void InputQueue::MovePlaced() {
  while (const std::optional<PlacedStamp> placed = timeline_.Next(Sensor::kImu)) {
    held_samples_.front().stamp = placed->time;
    packet_clock_.Add(held_samples_.front(), packets_.rhythm());
    held_samples_.pop_front();
  }
  while (const std::optional<ImuSample> sample = packet_clock_.Next()) {
    imu_.ForgetFrom(sample->stamp);
    imu_.Add(*sample);
  }
  while (const std::optional<PlacedStamp> placed = timeline_.Next(Sensor::kCamera)) {
    for (; !frames_.empty() && frames_.back().placed.time >= placed->time; ++strays_) {
      frames_.pop_back();
    }
    std::optional<QueuedFrame>& frame = held_frames_.front();
    if (frame && last_taken_ && placed->time <= *last_taken_) {
      ++strays_;
    } else if (frame) {
      frame->placed = *placed;
      frames_.push_back(std::move(*frame));
    }
    held_frames_.pop_front();
  }
}

void InputQueue::OwnPixels() {
  if (!held_frames_.empty() && held_frames_.back()) CopyPixels(*held_frames_.back());
  if (!frames_.empty()) CopyPixels(frames_.back());
}

QueuedFrame InputQueue::TakeFrame() {
  QueuedFrame frame = std::move(frames_.front());
  frames_.pop_front();
  last_taken_ = frame.placed.time;
  return frame;
}

}  // namespace marvio
