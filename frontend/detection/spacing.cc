#include "marvio/frontend/detection/spacing.h"

#include <algorithm>
#include <array>

namespace marvio {

void SpacingGrid::Reset(cv::Size image_size, float radius) {
  cells_per_pixel_ = (kReach + 0.5F) / radius;
  const auto cells = [this](int pixels) { return cvCeil(pixels * cells_per_pixel_) + 2 * kReach; };
  stride_ = cells(image_size.width);
  cells_.assign(stride_ * cells(image_size.height), 0);
}

void SpacingGrid::Occupy(const Eigen::Vector2f& pixel) {
  constexpr std::array<int, 2 * kReach + 1> kDiscHalfWidths = {2, 3, 4, 4, 4, 4, 4, 3, 2};
  std::uint8_t* row = &cells_[Index(pixel) - kReach * stride_];
  for (const int half_width : kDiscHalfWidths) {
    std::fill(row - half_width, row + half_width + 1, 1);
    row += stride_;
  }
}

}  // namespace marvio
