#include "marvio/frontend/tracking/feature.h"

#include <algorithm>

#include "marvio/frontend/tracking/patch_match.h"

namespace marvio {

void Feature::Confirm(const CameraImage& lead) {
  const double parallax = velocity ? velocity->norm() * seconds_unconfirmed : 0;
  const std::optional<PatchMatch> match =
      MatchPatch(patch_template, lead, {pixel, lead.Shape(bearing, axes)}, parallax);
  if (!match) {
    status = FeatureStatus::kLost;
    keyframe_bearing.reset();
    return;
  }
  status = FeatureStatus::kVisible;
  seconds_unconfirmed = 0;
  pixel = match->warp.centre;
  bearing = match->bearing;
  covariance = match->covariance;

  // A new template makes this match's error permanent, so one is cut only after a large change of
  // shape.
  Eigen::Matrix2f shape = match->warp.shape;
  if (const auto renewed =
          NeedsNewTemplate(shape) ? PatchTemplate::Cut(lead.smoothed(), pixel) : std::nullopt) {
    patch_template = *renewed;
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
