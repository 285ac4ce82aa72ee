#pragma once

#include <functional>
#include <span>

#include "marvio/estimator/odometry.h"
#include "marvio/tools/recordings/run_input.h"

namespace marvio {

struct ReplayedFrame {
  const FrameResult& result;
  std::span<const cv::Mat> images;  // valid during the call
  double seconds;                   // spent in Odometry since the last result
};

// Each may be empty, and may throw to end the replay.
struct ReplayCallbacks {
  std::function<void(const ReplayedFrame&)> on_frame;
  std::function<void()> on_imu;  // after each sample and the frames that waited for it
  std::function<void(const std::string& fault)> on_unreadable_image;
  std::function<bool()> should_stop;  // asked before each frame
};

// Feeds the sequence to `odometry` as its sensors would have. `threads` is ImageLoader's, and
// changes no result. Throws InputError for an image of the wrong size.
void Replay(const RunInput& input, Odometry& odometry, const ReplayCallbacks& callbacks,
            int threads = 0);

}  // namespace marvio
