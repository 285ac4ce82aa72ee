#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "marvio/frontend/tracking/patch_template.h"

namespace marvio {

// The pixels that a PatchTemplate is cut from, at a quarter of its size, to keep for a long time.
struct StoredPatch {
  static constexpr int kSide = PatchTemplate::kSide + 4;

  // Empty if it would not fit inside the image, which should be a smoothed one.
  static std::optional<StoredPatch> Cut(const cv::Mat& image, const Eigen::Vector2f& centre);

  // Empty only for a patch that Cut() did not make.
  [[nodiscard]] std::optional<PatchTemplate> ToTemplate() const;

  std::array<std::uint8_t, kSide * kSide> pixels{};
  Eigen::Vector2f centre = Eigen::Vector2f::Zero();  // among those
};

}  // namespace marvio
