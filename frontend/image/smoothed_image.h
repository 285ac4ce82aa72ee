#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

namespace marvio {

// An image filtered with (1 2 1) / 4 in both directions, for precise alignment. A sharp lens leaves
// detail that neither bilinear interpolation nor finite differences can follow.
class SmoothedImage {
 public:
  // Smooths an 8-bit grey image and estimates its noise. It allocates only when the size changes.
  void Build(const cv::Mat& image);

  [[nodiscard]] const cv::Mat& pixels() const { return pixels_; }
  // The standard deviation of the noise before smoothing, in grey levels.
  [[nodiscard]] float noise() const { return noise_; }

 private:
  cv::Mat pixels_;
  float noise_ = 0;
  std::vector<std::uint16_t> row_;
};

}  // namespace marvio
