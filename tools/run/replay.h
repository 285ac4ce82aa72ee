#pragma once

#include <functional>
#include <span>

#include "marvio/estimator/odometry.h"
#include "marvio/tools/run/run_input.h"

namespace marvio {

struct ReplayedFrame {
  const FrameResult& result;
  // One for each camera, valid during the call. All are empty if the recording holds features.
  std::span<const cv::Mat> images;
  double seconds;  // spent in Odometry since the last result
};

// Each may be empty, and may throw to end the replay.
struct ReplayCallbacks {
  std::function<void(const ReplayedFrame&)> on_frame;
  std::function<void()> on_imu;  // after each sample and the frames that waited for it
  std::function<void(const std::string& fault)> on_unreadable_image;
  std::function<void()> before_frame;  // when all results so far have gone to on_frame
  std::function<bool()> should_stop;   // asked after that
};

// Feeds the sequence to `odometry` as its sensors would have. `threads` and the InputErrors
// are those of OpenFrames().
void Replay(const RunInput& input, Odometry& odometry, const ReplayCallbacks& callbacks,
            int threads = 0);

}  // namespace marvio
