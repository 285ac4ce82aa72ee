#include "marvio/frontend/image/pyramid.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace marvio {
namespace {

constexpr int kMinLevels = 2;
constexpr int kMinSide = 24;

// Filters with (1 3 3 1) / 8 in both directions. `sums` has room for a row and two more values.
//
// Two pixels are read as one number, and the sums of the even and of the odd columns are kept
// apart. The loops then vectorize with no shuffling of lanes.
void HalveRow(const cv::Mat& source, int y, std::uint16_t* __restrict sums, std::uint8_t* target) {
  static_assert(std::endian::native == std::endian::little);
  const int half = source.cols / 2;
  const std::array rows = {source.ptr(std::max(2 * y - 1, 0)), source.ptr(2 * y),
                           source.ptr(2 * y + 1), source.ptr(std::min(2 * y + 2, source.rows - 1))};
  const auto filter = [&rows](auto read) -> std::uint16_t {
    return read(rows[0]) + 3 * (read(rows[1]) + read(rows[2])) + read(rows[3]);
  };
  std::uint16_t* even = sums;
  std::uint16_t* odd = sums + half + 2;
  for (int x = 0; x < half; ++x) {
    const auto pair = [x](const std::uint8_t* row) {
      std::uint16_t both;
      std::memcpy(&both, row + 2 * x, 2);
      return both;
    };
    even[x] = filter([&](const std::uint8_t* row) { return pair(row) & 255; });
    odd[x] = filter([&](const std::uint8_t* row) { return pair(row) >> 8; });
  }
  odd[-1] = even[0];
  const int beyond = std::min(2 * half, source.cols - 1);
  even[half] = filter([beyond](const std::uint8_t* row) { return row[beyond]; });
  for (int x = 0; x < half; ++x) {
    target[x] =
        static_cast<std::uint16_t>(odd[x - 1] + 3 * (even[x] + odd[x]) + even[x + 1] + 32) / 64;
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
