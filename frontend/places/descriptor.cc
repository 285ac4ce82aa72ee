#include "marvio/frontend/places/descriptor.h"

#include <algorithm>
#include <cmath>

namespace marvio {
namespace {

constexpr int kDescriptorSamples = 64;
constexpr float kDescriptorRadius = 18;  // pixels, on the optical axis
constexpr int kDescriptorLevel = 1;

using SampleOffsets = Eigen::Matrix<float, 2, kDescriptorSamples>;
using SampleValues = Eigen::Vector<float, kDescriptorSamples>;

// A sunflower's spiral, which fills the unit disc evenly.
const SampleOffsets& DescriptorPattern() {
  static const SampleOffsets pattern = [] {
    constexpr float kGoldenAngle = 2.3999632F;
    SampleOffsets offsets;
    for (int i = 0; i < kDescriptorSamples; ++i) {
      offsets.col(i) << std::cos(kGoldenAngle * i), std::sin(kGoldenAngle * i);
      offsets.col(i) *= std::sqrt((i + 0.5F) / kDescriptorSamples);
    }
    return offsets;
  }();
  return pattern;
}

SampleValues SamplePattern(const cv::Mat& level, const Eigen::Vector2f& centre,
                           const Eigen::Matrix2f& shape) {
  const Eigen::Array2f last(level.cols - 1, level.rows - 1);
  SampleValues values;
  for (int i = 0; i < kDescriptorSamples; ++i) {
    const Eigen::Array2f at =
        (centre + shape * DescriptorPattern().col(i)).array().max(0).min(last);
    const Eigen::Array2f part = at - at.floor();
    const std::uint8_t* upper =
        PixelAddress(level, static_cast<int>(at.x()), static_cast<int>(at.y()));
    const std::uint8_t* lower = upper + level.step[0];
    const float above = upper[0] + part.x() * (upper[1] - upper[0]);
    const float below = lower[0] + part.x() * (lower[1] - lower[0]);
    values[i] = above + part.y() * (below - above);
  }
  return values;
}

}  // namespace

Descriptor Describe(const CameraImage& image, const Eigen::Vector2f& pixel) {
  const std::optional<Eigen::Vector3d> bearing = image.Bearing(pixel);
  if (!bearing) return {};
  // Looking nearly straight up or down, gravity says nothing of a patch's turn.
  const bool is_steep = std::abs(bearing->z()) > 0.85;
  const Eigen::Vector3d across =
      bearing->cross(Eigen::Vector3d::Unit(is_steep ? 0 : 2)).normalized();
  PatchAxes axes;
  axes << across, bearing->cross(across);
  Eigen::Matrix2f shape = image.Shape(*bearing, axes / image.focal_length()) *
                          (kDescriptorRadius / Pyramid::Scale(kDescriptorLevel));
  const cv::Mat& level = image.pyramid().level(kDescriptorLevel);
  const Eigen::Vector2f centre = Pyramid::ToLevel(pixel, kDescriptorLevel);
  SampleValues values = SamplePattern(level, centre, shape);
  if (is_steep) {
    const Eigen::Vector2f brighter =
        DescriptorPattern() * (values.array() - values.mean()).matrix();
    shape *= Eigen::Rotation2Df(std::atan2(brighter.y(), brighter.x())).toRotationMatrix();
    values = SamplePattern(level, centre, shape);
  }
  // In the spiral these steps lead to two of a sample's neighbours, and to two that are far away.
  constexpr std::array kPartners = {8, 13, 27, 31};
  Descriptor descriptor{};
  for (std::size_t word = 0; word < descriptor.size(); ++word) {
    for (int i = 0; i < kDescriptorSamples; ++i) {
      const bool is_darker = values[i] < values[(i + kPartners[word]) % kDescriptorSamples];
      descriptor[word] |= std::uint64_t{is_darker} << i;
    }
  }
  return descriptor;
}

std::vector<DescriptorMatch> MatchDescriptors(std::span<const Descriptor> queries,
                                              std::span<const Descriptor> stored) {
  constexpr int kFurthest = 60;  // bits; two unrelated descriptors differ in about 128
  constexpr double kClearlyNearer = 0.8;
  std::vector<DescriptorMatch> matches;
  for (int j = 0; j < std::ssize(stored); ++j) {
    int best = 0;
    int nearest = 256;
    int next = 256;
    for (int i = 0; i < std::ssize(queries); ++i) {
      const int distance = HammingDistance(queries[i], stored[j]);
      next = std::clamp(distance, nearest, next);
      best = distance < nearest ? i : best;
      nearest = std::min(nearest, distance);
    }
    if (nearest <= kFurthest && nearest < kClearlyNearer * next) matches.push_back({best, j});
  }
  return matches;
}

}  // namespace marvio
