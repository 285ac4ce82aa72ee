#pragma once

#include <deque>
#include <opencv2/core/mat.hpp>
#include <span>

#include "marvio/frontend/feature_observation.h"

namespace marvio {

// Tells whether one camera's frame is exactly one of its last few. A driver that has stalled sends
// its last image again, or goes round its buffers. A frame with no image or feature is no repeat.
class RepeatDetector {
 public:
  bool Repeats(const cv::Mat& image);
  bool Repeats(std::span<const FeatureObservation> observations, int camera);

 private:
  bool HasSeen(std::size_t digest);

  std::deque<std::size_t> digests_;
};

}  // namespace marvio
