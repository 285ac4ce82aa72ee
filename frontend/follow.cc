#include "marvio/frontend/follow.h"

#include <algorithm>
#include <limits>

#include "marvio/frontend/flow.h"

namespace marvio {
namespace {

using Eigen::Vector3d;

constexpr int kNearLevel = 2;  // reaches as far as a prediction from the last velocity errs
constexpr int kFarLevel = 5;

// The frame-to-frame step, shared by all features.
struct Step {
  const Pyramid& previous;
  const View& view;
  Vector3d baseline;
  double seconds;

  [[nodiscard]] Vector3d Predict(const Feature& feature, const Vector3d& velocity) const {
    return (feature.bearing + seconds * velocity - feature.inverse_distance.value_or(0) * baseline)
        .normalized();
  }

  bool Follow(Feature& feature, const Vector3d& velocity, int start_level) const {
    const Vector3d predicted = Predict(feature, velocity);
    const std::optional<Eigen::Vector2f> guess = view.Pixel(predicted);
    if (!guess) return false;
    const auto pixel = FollowPatch(previous, feature.pixel, view.pyramid(), *guess, start_level);
    const std::optional<Vector3d> bearing = pixel ? view.Bearing(*pixel) : std::nullopt;
    if (!pixel || !bearing) return false;
    // After a change of camera, the surprise is mostly that of the distance.
    if (baseline.isZero() && seconds > 0) {
      feature.velocity = velocity + (*bearing - predicted) / seconds;
    }
    feature.pixel = *pixel;
    feature.bearing = *bearing;
    return true;
  }

  void Coast(Feature& feature, const Vector3d& velocity) const {
    feature.bearing = Predict(feature, velocity);
    const std::optional<Eigen::Vector2f> pixel = view.Pixel(feature.bearing);
    feature.pixel = pixel.value_or(feature.pixel);
    feature.ended = !pixel;
  }
};

std::optional<Vector3d> NeighbourVelocity(const Feature& feature,
                                          std::span<const Feature> features) {
  const Feature* nearest = nullptr;
  double best_cosine = -1;
  for (const Feature& other : features) {
    if (!other.visible) continue;
    const double cosine = other.bearing.dot(feature.bearing);
    if (cosine > best_cosine && other.velocity) {
      best_cosine = cosine;
      nearest = &other;
    }
  }
  return nearest != nullptr ? nearest->velocity : std::nullopt;
}

}  // namespace

void FollowFeatures(const Pyramid& previous, const View& view, const Vector3d& baseline,
                    double seconds, std::span<Feature> features) {
  const Step step{previous, view, baseline, seconds};
  // Most features go on as they went.
  for (Feature& feature : features) {
    feature.was_visible = feature.visible;
    feature.visible =
        feature.visible && feature.velocity && step.Follow(feature, *feature.velocity, kNearLevel);
  }
  // The others take their cue from those, and failing that search widely.
  for (Feature& feature : features) {
    if (feature.visible || feature.ended) continue;
    const std::optional<Vector3d> cue = NeighbourVelocity(feature, features);
    const Vector3d velocity = cue.value_or(feature.velocity.value_or(Vector3d::Zero()));
    feature.visible =
        feature.was_visible && ((cue && step.Follow(feature, velocity, kNearLevel + 1)) ||
                                step.Follow(feature, velocity, kFarLevel));
    if (!feature.visible) step.Coast(feature, velocity);
  }
}

}  // namespace marvio
