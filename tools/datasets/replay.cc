#include "marvio/tools/datasets/replay.h"

#include <algorithm>
#include <deque>

#include "marvio/estimator/stopwatch.h"
#include "marvio/tools/datasets/image_loader.h"

namespace marvio {
namespace {

class Player {
 public:
  Player(std::span<const ImuSample> imu, Odometry& odometry, const ReplayCallbacks& callbacks)
      : imu_(imu), odometry_(odometry), callbacks_(callbacks) {}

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
    waiting_.push_back({stamp, pixels, std::move(images)});
    Feed([&] { odometry_.AddImages(stamp, std::move(pixels)); });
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

  void PlayImuSample() {
    Feed([&] { odometry_.AddImu(imu_.front()); });
    imu_ = imu_.subspan(1);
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
      const ReplayedFrame frame{result, waiting_.front().pixels, std::exchange(seconds_, 0)};
      if (callbacks_.on_frame) callbacks_.on_frame(frame);
      waiting_.pop_front();
    }
  }

  std::span<const ImuSample> imu_;  // not yet played
  Odometry& odometry_;
  const ReplayCallbacks& callbacks_;
  std::deque<WaitingFrame> waiting_;  // Odometry borrows their pixels until it gives their result
  double seconds_ = 0;
};

}  // namespace

void Replay(const RunInput& input, Odometry& odometry, const ReplayCallbacks& callbacks,
            int threads) {
  ImageLoader loader(input.sequence.frames, input.calibration, threads);
  Player player(input.sequence.imu, odometry, callbacks);
  const Nanoseconds offset = ToNanoseconds(input.calibration.time_offset);
  for (const FrameFiles& frame : input.sequence.frames) {
    if (callbacks.should_stop && callbacks.should_stop()) break;
    player.PlayImuUntil(frame.stamp + offset);
    player.PlayFrame(frame.stamp, loader.Next());
  }
  player.PlayImuWhileFramesWait();
}

}  // namespace marvio
