#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <opencv2/core/mat.hpp>

namespace marvio {

// An endless grey pattern of overlapping shapes, with corners at every scale.
class Texture {
 public:
  explicit Texture(std::uint64_t seed);

  // The mean around (u, v) over a square of side `footprint`, all in texels. Blending two levels
  // of detail keeps a surface from flickering as its distance changes.
  [[nodiscard]] float Sample(float u, float v, float footprint) const {
    constexpr float kMaxFootprint = (1 << (kLevels - 1)) - 1;
    const float side = std::clamp(footprint, 1.0F, kMaxFootprint);
    const int level = static_cast<int>(std::bit_width(static_cast<unsigned>(side))) - 1;
    const float shrink = 1.0F / static_cast<float>(1 << level);
    const float fine = Bilinear(level, u * shrink, v * shrink);
    const float coarse = Bilinear(level + 1, u * shrink / 2, v * shrink / 2);
    return fine + (side * shrink - 1) * (coarse - fine);
  }

 private:
  static constexpr int kSize = 2048;
  static constexpr int kLevels = 8;

  [[nodiscard]] float Bilinear(int level, float u, float v) const {
    const float left = std::floor(u);
    const float top = std::floor(v);
    const int wrap = (kSize >> level) - 1;
    const cv::Mat& image = levels_[level];
    const uchar* above = image.ptr(static_cast<int>(top) & wrap) + (static_cast<int>(left) & wrap);
    const uchar* below = above + image.step[0];
    const float upper = above[0] + (u - left) * (above[1] - above[0]);
    const float lower = below[0] + (u - left) * (below[1] - below[0]);
    return upper + (v - top) * (lower - upper);
  }

  // Each repeats its first row and column at the end, so that interpolation need not wrap.
  std::array<cv::Mat, kLevels> levels_;
};

}  // namespace marvio
