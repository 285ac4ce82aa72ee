#include "marvio/frontend/image/smoothed_image.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace marvio {
namespace {

// The filter (1 -2 1) x (1 -2 1) of Immerkaer (1996) cancels shading and edges along the image's
// axes. Taking the median of its response ignores the texture that remains.
float EstimateNoise(const cv::Mat& image) {
  constexpr int kSamplesPerSide = 24;
  constexpr float kMedianPerSigma = 6 * 0.6745F;
  constexpr float kMinNoise = 0.5F;
  std::array<int, 256> histogram{};
  int count = 0;
  for (int y = 1; y < image.rows - 1; y += image.rows / kSamplesPerSide + 1) {
    for (int x = 1; x < image.cols - 1; x += image.cols / kSamplesPerSide + 1) {
      const auto curvature = [&](int row) {
        const std::uint8_t* pixel = image.ptr(row, x);
        return pixel[-1] - 2 * pixel[0] + pixel[1];
      };
      const std::uint8_t value = *image.ptr(y, x);
      if (value == 0 || value == 255) continue;  // clipping hides the noise
      ++histogram[std::min(std::abs(curvature(y - 1) - 2 * curvature(y) + curvature(y + 1)), 255)];
      ++count;
    }
  }
  int median = 0;
  for (int below = histogram[0]; 2 * below < count;) below += histogram[++median];
  return std::max(median / kMedianPerSigma, kMinNoise);
}

}  // namespace

void SmoothedImage::Build(const cv::Mat& image) {
  noise_ = EstimateNoise(image);
  const int width = image.cols;
  pixels_.create(image.size(), CV_8UC1);
  row_.resize(width + 2);
  std::uint16_t* sums = row_.data();
  for (int y = 0; y < image.rows; ++y) {
    const std::uint8_t* above = image.ptr(std::max(y - 1, 0));
    const std::uint8_t* middle = image.ptr(y);
    const std::uint8_t* below = image.ptr(std::min(y + 1, image.rows - 1));
    for (int x = 0; x < width; ++x) sums[x + 1] = above[x] + 2 * middle[x] + below[x];
    sums[0] = sums[1];
    sums[width + 1] = sums[width];
    std::uint8_t* target = pixels_.ptr(y);
    for (int x = 0; x < width; ++x) {
      target[x] = static_cast<std::uint16_t>(sums[x] + 2 * sums[x + 1] + sums[x + 2] + 8) / 16;
    }
  }
}

}  // namespace marvio
