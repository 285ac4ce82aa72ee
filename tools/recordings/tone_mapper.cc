#include "marvio/tools/recordings/tone_mapper.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// The share of the pixels that may be clipped at each end, so that glints and faulty pixels do not
// cost the rest their contrast.
constexpr double kClippedShare = 0.01;
// Spreading fewer values than this over the grey levels would only amplify their rounding.
constexpr double kMinValueRange = 255;
// How far an end of the window may lie beyond the image's values, as a share of their range.
constexpr double kWindowSlack = 0.25;
// How far an end moves for one image, as a share of the window: 2.5 grey levels.
constexpr double kWindowStep = 0.01;
// An image is lost if this share of it is clipped, or if it fills less than this of the window.
constexpr double kMaxClippedShare = 0.25;
constexpr double kMinFilledShare = 0.125;

// Values from a grid of pixels. The two extremes are left out: they mark borders and saturation.
std::vector<std::uint16_t> SampleValues(const cv::Mat& image, const cv::Mat& mask) {
  constexpr int kSamplesPerSide = 64;
  std::vector<std::uint16_t> values;
  for (int y = 0; y < image.rows; y += image.rows / kSamplesPerSide + 1) {
    for (int x = 0; x < image.cols; x += image.cols / kSamplesPerSide + 1) {
      if (!mask.empty() && mask.at<std::uint8_t>(y, x) == 0) continue;
      const std::uint16_t value = image.at<std::uint16_t>(y, x);
      if (value != 0 && value != std::numeric_limits<std::uint16_t>::max()) values.push_back(value);
    }
  }
  return values;
}

}  // namespace

cv::Mat ToneMapper::Map(const cv::Mat& image) {
  MoveWindow(image);
  const double gain = 255 / std::max(white_ - black_, kMinValueRange);
  cv::Mat mapped;
  image.convertTo(mapped, CV_8U, gain, -gain * black_);
  return mapped;
}

void ToneMapper::MoveWindow(const cv::Mat& image) {
  const std::vector<std::uint16_t> values = SampleValues(image, mask_);
  if (values.empty()) return;
  double low = Quantile(values, kClippedShare);
  double high = Quantile(values, 1 - kClippedShare);
  const double padding = std::max(kMinValueRange - (high - low), 0.0) / 2;
  low -= padding;
  high += padding;
  const double slack = kWindowSlack * (high - low);
  const double width = white_ - black_;

  const auto clipped = std::count_if(
      values.begin(), values.end(), [&](double value) { return value < black_ || value > white_; });
  if (clipped > kMaxClippedShare * values.size() || high - low < kMinFilledShare * width) {
    black_ = low - slack / 2;
    white_ = high + slack / 2;
    return;
  }
  const double step = kWindowStep * width;
  black_ += std::clamp(std::clamp(black_, low - slack, low) - black_, -step, step);
  white_ += std::clamp(std::clamp(white_, high, high + slack) - white_, -step, step);
}

}  // namespace marvio
