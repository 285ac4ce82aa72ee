#include "marvio/tools/run/replay.h"

#include <algorithm>
#include <deque>
#include <limits>

#include "marvio/estimator/pipeline/stopwatch.h"

namespace marvio {
namespace {

class Player {
 public:
  Player(const RunInput& input, Odometry& odometry, const ReplayCallbacks& callbacks)
      : imu_(input.sequence.imu),
        fixes_(input.sequence.gnss.fixes),
        speeds_(input.sequence.speeds),
        time_offset_(input.calibration.time_offset),
        rough_offset_(time_offset_),
        camera_count_(input.calibration.cameras.size()),
        odometry_(odometry),
        callbacks_(callbacks) {}

  // Needs no image, so it can go on while that is being decoded.
  void PlayImuBeforeFrame(Nanoseconds stamp) { PlayImuUntil(stamp + ToNanoseconds(rough_offset_)); }

  void PlayFrame(Nanoseconds stamp, FrameImages images) {
    std::vector<cv::Mat> pixels;
    for (const GrayImage& image : images) {
      pixels.push_back(image.pixels);
      if (!image.fault.empty() && callbacks_.on_unreadable_image) {
        callbacks_.on_unreadable_image(image.fault);
      }
    }
    if (std::all_of(pixels.begin(), pixels.end(), std::mem_fn(&cv::Mat::empty))) return;
    AddFrame({stamp, pixels, std::move(images)},
             [&] { odometry_.AddImages(stamp, std::move(pixels)); });
  }

  void PlayFrame(Nanoseconds stamp, FrameFeatures features) {
    AddFrame({stamp, std::vector<cv::Mat>(camera_count_), {}},
             [&] { odometry_.AddFeatures(stamp, std::move(features)); });
  }

  void PlayImuWhileFramesWait() {
    while (!imu_.empty() && !waiting_.empty()) PlayImuSample();
  }

 private:
  struct WaitingFrame {
    Nanoseconds stamp;
    std::vector<cv::Mat> pixels;
    FrameImages owners;
  };

  void PlayImuUntil(Nanoseconds stamp) {
    while (!imu_.empty() && imu_.front().stamp <= stamp) PlayImuSample();
  }

  template <class Add>
  void AddFrame(WaitingFrame frame, Add add) {
    // The sample that the frame would wait for goes first, which spares a copy of its pixels.
    const Nanoseconds exposure = frame.stamp + ToNanoseconds(time_offset_);
    PlayImuUntil(exposure - 1);
    const bool would_wait = !imu_.empty() && last_played_ < exposure;
    if (would_wait) AddImuSample();
    waiting_.push_back(std::move(frame));
    Feed(add);
    if (would_wait && callbacks_.on_imu) callbacks_.on_imu();
  }

  // A frame waits for the IMU, so what is added before a sample is in time for all frames.
  void AddImuSample() {
    const Nanoseconds now = imu_.front().stamp;
    for (; !fixes_.empty() && fixes_.front().stamp <= now; fixes_ = fixes_.subspan(1)) {
      odometry_.AddPositionFix(fixes_.front());
    }
    for (; !speeds_.empty() && speeds_.front().stamp <= now; speeds_ = speeds_.subspan(1)) {
      odometry_.AddWheelSpeed(speeds_.front());
    }
    Feed([&] { odometry_.AddImu(imu_.front()); });
    last_played_ = now;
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
      if (result.realigned) rough_offset_ = time_offset_;
      const ReplayedFrame frame{result, waiting_.front().pixels, std::exchange(seconds_, 0)};
      if (callbacks_.on_frame) callbacks_.on_frame(frame);
      waiting_.pop_front();
    }
  }

  // Not yet played.
  std::span<const ImuSample> imu_;
  std::span<const PositionFix> fixes_;
  std::span<const WheelSpeed> speeds_;
  Nanoseconds last_played_ = std::numeric_limits<Nanoseconds>::min();
  double time_offset_;   // as last estimated
  double rough_offset_;  // as given, or as found far from there
  std::size_t camera_count_;
  Odometry& odometry_;
  const ReplayCallbacks& callbacks_;
  std::deque<WaitingFrame> waiting_;  // their images go to on_frame with their result
  double seconds_ = 0;
};

}  // namespace

void Replay(const RunInput& input, Odometry& odometry, const ReplayCallbacks& callbacks,
            int threads) {
  const std::unique_ptr<FrameStream> stream = OpenFrames(input, threads);
  Player player(input, odometry, callbacks);
  for (const FrameEntry& frame : input.sequence.frames) {
    if (callbacks.before_frame) callbacks.before_frame();
    if (callbacks.should_stop && callbacks.should_stop()) break;
    player.PlayImuBeforeFrame(frame.stamp);
    std::visit([&](auto content) { player.PlayFrame(frame.stamp, std::move(content)); },
               stream->Next());
  }
  player.PlayImuWhileFramesWait();
}

}  // namespace marvio
