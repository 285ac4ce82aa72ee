#include "marvio/frontend/detection/lead_selector.h"

#include "marvio/frontend/tracking/follow.h"

namespace marvio {

int LeadSelector::Look(CameraImage& view, double seconds) {
  view.Smooth();
  FollowFeatures(previous_, view, Eigen::Vector3d::Zero(), seconds, features_);
  for (Feature& feature : features_) {
    feature.seconds_unconfirmed = seconds;
    if (feature.visible()) feature.Confirm(view);
  }
  const int found = CountVisible(features_);
  features_.clear();
  detector_.Replenish(view, features_);
  previous_.Build(view.image());
  return found;
}

}  // namespace marvio
