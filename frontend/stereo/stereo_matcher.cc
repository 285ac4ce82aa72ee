#include "marvio/frontend/stereo/stereo_matcher.h"

#include <algorithm>
#include <array>
#include <utility>

#include "marvio/frontend/tracking/flow.h"

namespace marvio {

using Eigen::Vector2f;
using Eigen::Vector3d;

StereoMatcher::StereoMatcher(const CameraImage& lead, const CameraImage& other,
                             const TrackerOptions& options, std::span<const Feature> features)
    : lead_(lead),
      other_(other),
      baseline_(other.BaselineFrom(lead)),
      tolerance_(options.stereo_tolerance / other.focal_length()),
      max_inverse_distance_(1 / options.stereo_min_distance) {
  // A wide pair would search most of a row for each feature. Things come near gradually, so the
  // search ends at half the distance of the nearest that is known, and some way beyond.
  constexpr int kEnoughKnown = 20;
  constexpr double kMargin = 32;  // pixels of disparity
  int known = 0;
  double nearest = 0;
  for (const Feature& feature : features) {
    if (!feature.visible() || !feature.is_matched) continue;
    ++known;
    nearest = std::max(nearest, feature.inverse_distance.value_or(0));
  }
  if (known < kEnoughKnown) return;
  max_inverse_distance_ = std::min(
      max_inverse_distance_, 2 * nearest + kMargin / (other.focal_length() * baseline_.norm()));
}

Vector3d StereoMatcher::OtherBearing(const Feature& feature, double inverse_distance) const {
  return (feature.bearing - inverse_distance * baseline_).normalized();
}

// Walks the epipolar curve from infinity to the least distance.
std::optional<Vector2f> StereoMatcher::Search(const Feature& feature) const {
  constexpr int kMaxGuesses = 128;
  const double step =
      std::max(Pyramid::Scale(kGuessLevel) / (other_.focal_length() * baseline_.norm()),
               max_inverse_distance_ / kMaxGuesses);
  std::array<Vector2f, kMaxGuesses> guesses;
  std::size_t count = 0;
  for (int i = 0; i < kMaxGuesses && i * step <= max_inverse_distance_; ++i) {
    if (const auto pixel = other_.Pixel(OtherBearing(feature, i * step))) guesses[count++] = *pixel;
  }
  return BestGuess(lead_.pyramid(), feature.pixel, other_.pyramid(), {guesses.data(), count});
}

std::optional<PatchMatch> StereoMatcher::MatchNear(const std::optional<Vector2f>& guess,
                                                   Feature& feature) const {
  if (!guess) return std::nullopt;
  const auto pixel = FollowPatch(lead_.pyramid(), feature.pixel, other_.pyramid(), *guess, 1);
  const std::optional<Vector3d> bearing = pixel ? other_.Bearing(*pixel) : std::nullopt;
  if (!pixel || !bearing) return std::nullopt;
  const Eigen::Matrix2f unslanted = other_.Shape(*bearing, feature.axes);
  std::optional<PatchMatch> match =
      MatchPatch(feature.patch_template, other_, {*pixel, unslanted * feature.stereo_shape},
                 feature.inverse_distance ? 0 : (*bearing - feature.bearing).norm());
  if (!match) return std::nullopt;

  // Solves match->bearing x (feature.bearing - inverse_distance * baseline) = 0 by least squares,
  // for a point in front of the cameras.
  const Vector3d lever = match->bearing.cross(baseline_);
  const Vector3d parallax = match->bearing.cross(feature.bearing);
  const double inverse_distance = std::max(0.0, lever.dot(parallax) / lever.squaredNorm());
  if ((parallax - inverse_distance * lever).norm() > tolerance_) return std::nullopt;
  feature.inverse_distance = inverse_distance;
  feature.stereo_shape = unslanted.inverse() * match->warp.shape;
  return match;
}

std::optional<PatchMatch> StereoMatcher::Match(Feature& feature) const {
  if (feature.inverse_distance) {
    const auto guess = other_.Pixel(OtherBearing(feature, *feature.inverse_distance));
    if (!guess) return std::nullopt;
    if (auto match = MatchNear(guess, feature)) return match;
  }
  // A search costs the most, and one that failed tends to fail again: the point is hidden there.
  if (std::exchange(feature.stereo_search_failed, false)) return std::nullopt;
  std::optional<PatchMatch> match = MatchNear(Search(feature), feature);
  feature.stereo_search_failed = !match;
  return match;
}

}  // namespace marvio
