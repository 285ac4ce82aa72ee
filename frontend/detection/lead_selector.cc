#include "marvio/frontend/detection/lead_selector.h"

#include "marvio/frontend/tracking/follow.h"

namespace marvio {

int LeadSelector::Probe(CameraImage& camera, double seconds) {
  camera.Smooth();
  FollowFeatures(previous_, camera, Eigen::Vector3d::Zero(), seconds, features_);
  for (Feature& feature : features_) {
    feature.seconds_unconfirmed = seconds;
    if (feature.visible()) feature.Confirm(camera);
  }
  const int found = CountVisible(features_);
  features_.clear();
  detector_.Replenish(camera, features_);
  previous_.Build(camera.image());
  return found;
}

}  // namespace marvio
