#include "marvio/frontend/scout.h"

#include "marvio/frontend/follow.h"

namespace marvio {

int Scout::Look(View& view, double seconds) {
  view.Smooth();
  FollowFeatures(previous_, view, Eigen::Vector3d::Zero(), seconds, features_);
  for (Feature& feature : features_) {
    feature.seconds_unconfirmed = seconds;
    if (feature.visible()) feature.Confirm(view);
  }
  const int found = CountVisible(features_);
  features_.clear();
  recruiter_.Replenish(view, features_);
  previous_.Build(view.image());
  return found;
}

}  // namespace marvio
