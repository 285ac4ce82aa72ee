#pragma once

#include <opencv2/core/mat.hpp>

namespace marvio {

// Brings one camera's 16-bit images down to the tracker's 8 bits.
//
// A file does not say which of its 65536 values the camera uses: there may be 10, 12 or 14 bits at
// either end of the word, or a thermal camera's narrow band far above zero, which drifts. So a
// window of values, found from the images so far, is mapped linearly onto 0 to 255. The window
// stays still while it suits the images, and otherwise moves by a small step for each. It jumps
// only for an image that would be lost without that.
class ToneMapper {
 public:
  // Pixels where `mask` is zero have no say in the window. It may be empty.
  explicit ToneMapper(cv::Mat mask = {}) : mask_(std::move(mask)) {}

  // From CV_16UC1 to CV_8UC1. Give it the images in the order of their stamps.
  cv::Mat Map(const cv::Mat& image);

 private:
  void MoveWindow(const cv::Mat& image);

  cv::Mat mask_;
  double black_ = 0;  // the value that becomes 0
  double white_ = 0;  // and 255
};

}  // namespace marvio
