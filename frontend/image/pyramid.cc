#include "marvio/frontend/image/pyramid.h"

#include <algorithm>
#include <cstring>

namespace marvio {
namespace {

constexpr int kMinLevels = 2;
constexpr int kMinSide = 24;

// Filters with (1 3 3 1) / 8 in both directions. `sums` has room for a row and two more values.
void HalveRow(const cv::Mat& source, int y, std::uint16_t* sums, std::uint8_t* target) {
  const int width = source.cols;
  const std::uint8_t* above = source.ptr(std::max(2 * y - 1, 0));
  const std::uint8_t* upper = source.ptr(2 * y);
  const std::uint8_t* lower = source.ptr(2 * y + 1);
  const std::uint8_t* below = source.ptr(std::min(2 * y + 2, source.rows - 1));
  for (int x = 0; x < width; ++x) sums[x + 1] = above[x] + 3 * (upper[x] + lower[x]) + below[x];
  sums[0] = sums[1];
  sums[width + 1] = sums[width];
  for (int x = 0; x < width / 2; ++x) {
    const std::uint16_t* taps = sums + 2 * x;
    target[x] = static_cast<std::uint16_t>(taps[0] + 3 * (taps[1] + taps[2]) + taps[3] + 32) / 64;
  }
}

void ReplicateEdges(cv::Mat& level) {
  constexpr int kBorder = Pyramid::kBorder;
  for (int y = 0; y < level.rows; ++y) {
    std::uint8_t* row = level.ptr(y);
    std::memset(row - kBorder, row[0], kBorder);
    std::memset(row + level.cols, row[level.cols - 1], kBorder);
  }
  const std::size_t stride = level.step[0];
  std::uint8_t* first = level.ptr(0) - kBorder;
  std::uint8_t* last = level.ptr(level.rows - 1) - kBorder;
  for (int i = 1; i <= kBorder; ++i) {
    std::memcpy(first - i * stride, first, stride);
    std::memcpy(last + i * stride, last, stride);
  }
}

}  // namespace

void Pyramid::Allocate(cv::Size size) {
  size_ = size;
  row_.resize(size.width + 2);
  levels_.clear();
  while (top_level() < kMinLevels || std::min(size.width, size.height) / 2 >= kMinSide) {
    size = {size.width / 2, size.height / 2};
    const cv::Mat padded(size.height + 2 * kBorder, size.width + 2 * kBorder, CV_8UC1);
    levels_.push_back(padded(cv::Rect({kBorder, kBorder}, size)));
  }
}

void Pyramid::Build(const cv::Mat& image) {
  if (image.size() != size_) Allocate(image.size());
  const cv::Mat* source = &image;
  for (cv::Mat& half : levels_) {
    for (int y = 0; y < half.rows; ++y) HalveRow(*source, y, row_.data(), half.ptr(y));
    ReplicateEdges(half);
    source = &half;
  }
}

}  // namespace marvio
