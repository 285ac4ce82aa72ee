#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <opencv2/core/types.hpp>
#include <vector>

namespace marvio {

// An occupancy grid that keeps features apart. It tells in constant time whether a pixel is farther
// than a radius from all occupied pixels, to within about a fifth of that radius. Pixels must lie
// inside the image.
class SpacingGrid {
 public:
  void Reset(cv::Size image_size, float radius);
  void Occupy(const Eigen::Vector2f& pixel);
  [[nodiscard]] bool IsFree(const Eigen::Vector2f& pixel) const {
    return cells_[Index(pixel)] == 0;
  }

 private:
  static constexpr int kReach = 4;  // whole cells within the radius

  [[nodiscard]] int Index(const Eigen::Vector2f& pixel) const {
    const Eigen::Array2i cell = (pixel * cells_per_pixel_).cast<int>().array() + kReach;
    return cell.y() * stride_ + cell.x();
  }

  float cells_per_pixel_ = 1;
  int stride_ = 0;
  std::vector<std::uint8_t> cells_;
};

}  // namespace marvio
