#pragma once

#include <Eigen/Core>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <vector>

#include "marvio/frontend/detection/spacing.h"
#include "marvio/frontend/image/pyramid.h"

namespace marvio {

struct Corner {
  Eigen::Vector2f pixel;
  float strength;
};

// Fills `corners` with Shi-Tomasi corners that stand out from `noise`, strongest first, each good
// to a few pixels. Searches only where `spacing` is free, for corners about `distance` apart.
void FindCorners(const Pyramid& pyramid, float noise, const SpacingGrid& spacing, float distance,
                 std::vector<Corner>& corners);

// The point nearest to all edges around `pixel` (Foerstner's). A corner's apex is the one point
// that stays put when the patch's scale is misjudged. Empty near the image's border.
std::optional<Eigen::Vector2f> FindApex(const cv::Mat& image, const Eigen::Vector2f& pixel);

}  // namespace marvio
