#include "marvio/tools/recordings/replay.h"

#include <algorithm>
#include <deque>
#include <limits>

#include "marvio/estimator/pipeline/stopwatch.h"
#include "marvio/tools/recordings/image_loader.h"

namespace marvio {
namespace {

class Player {
 public:
  Player(const RunInput& input, Odometry& odometry, const ReplayCallbacks& callbacks)
      : imu_(input.sequence.imu),
        time_offset_(input.calibration.time_offset),
        odometry_(odometry),
        callbacks_(callbacks) {}

  void PlayImuUntil(Nanoseconds stamp) {
    while (!imu_.empty() && imu_.front().stamp <= stamp) PlayImuSample();
  }

  void PlayFrame(Nanoseconds stamp, std::vector<GrayImage> images) {
    std::vector<cv::Mat> pixels;
    for (const GrayImage& image : images) {
      pixels.push_back(image.pixels);
      if (!image.fault.empty() && callbacks_.on_unreadable_image) {
        callbacks_.on_unreadable_image(image.fault);
      }
    }
    if (std::all_of(pixels.begin(), pixels.end(), std::mem_fn(&cv::Mat::empty))) return;

    // The sample that the frame would wait for goes first, which spares a copy of its pixels.
    const Nanoseconds exposure = stamp + ToNanoseconds(time_offset_);
    PlayImuUntil(exposure - 1);
    const bool would_wait = !imu_.empty() && last_played_ < exposure;
    if (would_wait) AddImuSample();
    waiting_.push_back({stamp, pixels, std::move(images)});
    Feed([&] { odometry_.AddImages(stamp, std::move(pixels)); });
    if (would_wait && callbacks_.on_imu) callbacks_.on_imu();
  }

  void PlayImuWhileFramesWait() {
    while (!imu_.empty() && !waiting_.empty()) PlayImuSample();
  }

 private:
  struct WaitingFrame {
    Nanoseconds stamp;
    std::vector<cv::Mat> pixels;
    std::vector<GrayImage> owners;
  };

  void AddImuSample() {
    Feed([&] { odometry_.AddImu(imu_.front()); });
    last_played_ = imu_.front().stamp;
    imu_ = imu_.subspan(1);
  }

  void PlayImuSample() {
    AddImuSample();
    if (callbacks_.on_imu) callbacks_.on_imu();
  }

  template <class Add>
  void Feed(Add add) {
    {
      const Stopwatch stopwatch(seconds_);
      add();
    }
    for (const FrameResult& result : odometry_.TakeResults()) {
      while (waiting_.front().stamp < result.image_stamp) waiting_.pop_front();  // it was ignored
      time_offset_ = result.time_offset;
      const ReplayedFrame frame{result, waiting_.front().pixels, std::exchange(seconds_, 0)};
      if (callbacks_.on_frame) callbacks_.on_frame(frame);
      waiting_.pop_front();
    }
  }

  std::span<const ImuSample> imu_;  // not yet played
  Nanoseconds last_played_ = std::numeric_limits<Nanoseconds>::min();
  double time_offset_;  // as last estimated
  Odometry& odometry_;
  const ReplayCallbacks& callbacks_;
  std::deque<WaitingFrame> waiting_;  // their images go to on_frame with their result
  double seconds_ = 0;
};

}  // namespace

void Replay(const RunInput& input, Odometry& odometry, const ReplayCallbacks& callbacks,
            int threads) {
  ImageLoader loader(input.sequence.frames, input.calibration, threads);
  Player player(input, odometry, callbacks);
  const Nanoseconds offset = ToNanoseconds(input.calibration.time_offset);
  for (const FrameFiles& frame : input.sequence.frames) {
    if (callbacks.should_stop && callbacks.should_stop()) break;
    player.PlayImuUntil(frame.stamp + offset);
    player.PlayFrame(frame.stamp, loader.Next());
  }
  player.PlayImuWhileFramesWait();
}

}  // namespace marvio
