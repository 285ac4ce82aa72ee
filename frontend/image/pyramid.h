#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

namespace marvio {

// An image pyramid, in which level n has the image's size divided by 2^n. Level 0, the image
// itself, is not stored. Each level may be read up to kBorder pixels beyond its edges, which are
// replicated.
class Pyramid {
 public:
  static constexpr int kBorder = 20;

  // Fills all levels from an 8-bit grey image. It allocates only when the size changes.
  void Build(const cv::Mat& image);

  [[nodiscard]] int top_level() const { return static_cast<int>(levels_.size()); }
  [[nodiscard]] const cv::Mat& level(int index) const { return levels_[index - 1]; }

  // The width of one pixel of `level`, in pixels of the full image.
  static float Scale(int level) { return static_cast<float>(1 << level); }
  static Eigen::Vector2f ToLevel(const Eigen::Vector2f& pixel, int level) {
    return (pixel.array() + 0.5F) / Scale(level) - 0.5F;
  }
  static Eigen::Vector2f FromLevel(const Eigen::Vector2f& point, int level) {
    return (point.array() + 0.5F) * Scale(level) - 0.5F;
  }

 private:
  void Allocate(cv::Size size);

  cv::Size size_;
  std::vector<cv::Mat> levels_;
  std::vector<std::uint16_t> row_;
};

// Unlike cv::Mat::ptr(), this may point into a level's border.
inline const std::uint8_t* PixelAddress(const cv::Mat& image, int x, int y) {
  return image.data + y * static_cast<std::ptrdiff_t>(image.step[0]) + x;
}

}  // namespace marvio
