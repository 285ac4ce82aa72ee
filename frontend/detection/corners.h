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

// Fills `corners` with the corners (Shi and Tomasi, 1994) that stand out from an image noise of
// `noise` grey levels, strongest first. Each is located to a few pixels. It searches only where
// `spacing` is free, and for corners about `distance` pixels apart.
void FindCorners(const Pyramid& pyramid, float noise, const SpacingGrid& spacing, float distance,
                 std::vector<Corner>& corners);

// Returns the apex of the corner near `pixel`: the point nearest to the lines of all edges around
// it (Foerstner and Guelch, 1987). Only the apex stays in place when a patch's scale is misjudged.
// The result is empty near the image's border.
std::optional<Eigen::Vector2f> FindApex(const cv::Mat& image, const Eigen::Vector2f& pixel);

}  // namespace marvio
