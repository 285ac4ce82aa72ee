#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>
#include <vector>

#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/window/window.h"

// What the odometry hands to the map. Nothing ever goes the other way.

namespace marvio {

struct ProcessedFrame {
  Nanoseconds time = 0;          // on the estimator's timeline
  Nanoseconds stamp = 0;         // the same on the IMU's clock, as it went out
  std::optional<NavState> pose;  // as it went out
};

// What has happened since the record before.
struct OdometryNews {
  std::vector<ProcessedFrame> frames;
  std::vector<RecoveredFactors> recovered;
  bool restarted = false;
  bool realigned = false;
};

// The odometry just after a keyframe's solve.
struct KeyframeRecord {
  Nanoseconds image_stamp = 0;
  Window window;
  cv::Mat image;  // the first camera's; may be empty
  Estimate estimate;
  Health health = Health::kInitializing;
  OdometryNews news;
};

}  // namespace marvio
