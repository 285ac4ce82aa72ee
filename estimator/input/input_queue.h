#pragma once

#include <deque>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "marvio/estimator/input/imu_buffer.h"
#include "marvio/estimator/input/packet_clock.h"
#include "marvio/estimator/input/timeline.h"
#include "marvio/estimator/odometry.h"

namespace marvio {

struct QueuedFrame {
  using Images = std::vector<cv::Mat>;
  using Observations = std::vector<FeatureObservation>;

  Nanoseconds stamp = 0;  // as it was given
  std::variant<Images, Observations> content;
  PlacedStamp placed{};
  bool borrowed = true;  // its pixels are still the caller's
};

// Holds IMU samples and frames until the Timeline has placed them, and frames until they are used.
// Samples that were stamped on arrival, in packets, then get even stamps from a PacketClock.
class InputQueue {
 public:
  explicit InputQueue(double time_offset) : timeline_(time_offset) {}

  InputStatus AddImu(const ImuSample& sample);
  InputStatus AddFrame(QueuedFrame frame);

  // Copies the pixels of the frame last added, if it is still here.
  void OwnPixels();

  // The oldest frame that has been placed; null if there is none.
  [[nodiscard]] const QueuedFrame* NextFrame() const {
    return frames_.empty() ? nullptr : &frames_.front();
  }
  QueuedFrame TakeFrame();

  // How many samples and frames were accepted and then found to be strays, since the last call.
  std::size_t TakeStrayCount() { return std::exchange(strays_, 0); }

  // Stamped with their times on the timeline.
  [[nodiscard]] ImuBuffer& imu() { return imu_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }

 private:
  // The stamps of the frames last refused for want of room. They may be offered again.
  struct Stalled {
    Nanoseconds first;
    Nanoseconds last;
  };

  Nanoseconds DistinctStamp(const ImuSample& sample);
  [[nodiscard]] bool IsFull() const;
  InputStatus Retry(QueuedFrame frame);
  void MovePlaced();

  PacketDetector packets_;
  Nanoseconds last_imu_stamp_ = 0;
  int samples_at_that_stamp_ = 0;
  Timeline timeline_;
  PacketClock packet_clock_;
  std::deque<ImuSample> held_samples_;
  std::deque<std::optional<QueuedFrame>> held_frames_;  // empty where the frame was refused
  ImuBuffer imu_;
  std::deque<QueuedFrame> frames_;
  std::optional<Nanoseconds> last_taken_;
  std::optional<Stalled> stalled_;
  std::size_t strays_ = 0;
};

}  // namespace marvio
