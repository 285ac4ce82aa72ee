#include "marvio/estimator/input/repeat_detector.h"

#include <algorithm>
#include <optional>
#include <string_view>

namespace marvio {
namespace {

constexpr std::size_t kRememberedFrames = 8;
constexpr int kRowStride = 16;  // the side of a template, so no feature lies between two rows

std::size_t HashOf(const void* bytes, std::size_t count) {
  return std::hash<std::string_view>()({static_cast<const char*>(bytes), count});
}

}  // namespace

bool RepeatDetector::Repeats(const cv::Mat& image) {
  if (image.empty()) return false;
  std::size_t digest = 0;
  for (int row = 0; row < image.rows; row += kRowStride) {
    digest = 31 * digest + HashOf(image.ptr(row), image.cols);
  }
  return HasSeen(digest);
}

bool RepeatDetector::Repeats(std::span<const FeatureObservation> observations, int camera) {
  std::optional<std::size_t> digest;
  for (const FeatureObservation& each : observations) {
    if (each.camera != camera) continue;
    digest = digest.value_or(0) + HashOf(each.pixel.data(), sizeof(each.pixel));
  }
  return digest && HasSeen(*digest);
}

bool RepeatDetector::HasSeen(std::size_t digest) {
  if (std::ranges::count(digests_, digest) > 0) return true;
  if (digests_.size() == kRememberedFrames) digests_.pop_front();
  digests_.push_back(digest);
  return false;
}

}  // namespace marvio
