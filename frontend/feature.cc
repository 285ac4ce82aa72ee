#include "marvio/frontend/feature.h"

#include <algorithm>

#include "marvio/frontend/sighting.h"

namespace marvio {

void Feature::Confirm(const View& lead) {
  const double parallax = velocity ? velocity->norm() * seconds_unconfirmed : 0;
  const std::optional<Sighting> sighting =
      Sight(anchor, lead, {pixel, lead.Shape(bearing, axes)}, parallax);
  if (!sighting) {
    status = FeatureStatus::kLost;
    keyframe_bearing.reset();
    return;
  }
  status = FeatureStatus::kVisible;
  seconds_unconfirmed = 0;
  pixel = sighting->warp.centre;
  bearing = sighting->bearing;
  covariance = sighting->covariance;

  // A new anchor makes this sighting's error permanent, so only a change of shape earns one.
  Eigen::Matrix2f shape = sighting->warp.shape;
  if (const auto renewed =
          IsWorn(shape) ? AnchorPatch::Cut(lead.smoothed(), pixel) : std::nullopt) {
    anchor = *renewed;
    stereo_shape = shape * stereo_shape * shape.inverse();
    shape.setIdentity();
  }
  axes = lead.Axes(bearing, shape);
}

void Feature::ChangeLead() {
  axes *= stereo_shape.cast<double>();
  stereo_shape = stereo_shape.inverse().eval();
}

int CountVisible(std::span<const Feature> features) {
  return static_cast<int>(std::ranges::count_if(features, &Feature::visible));
}

}  // namespace marvio
