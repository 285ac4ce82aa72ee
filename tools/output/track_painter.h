#pragma once

#include <map>
#include <opencv2/core/mat.hpp>
#include <span>
#include <vector>

#include "marvio/estimator/frame_result.h"
#include "marvio/frontend/rig.h"

namespace marvio {

// Draws each feature with the trail of its last positions: red when new, green when old.
class TrackPainter {
 public:
  explicit TrackPainter(std::span<const RigCamera> cameras);

  // The cameras side by side, in RGB, on black where an image is empty. Call it for every frame, in
  // order.
  cv::Mat Paint(const FrameResult& result, std::span<const cv::Mat> images);

 private:
  using CameraAndTrack = std::pair<int, TrackId>;

  std::vector<cv::Rect> panels_;  // one for each camera
  cv::Rect whole_;
  std::map<CameraAndTrack, std::vector<cv::Point>> trails_;
};

}  // namespace marvio
