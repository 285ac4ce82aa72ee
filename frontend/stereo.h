#pragma once

#include <optional>

#include "marvio/frontend/feature.h"
#include "marvio/frontend/sighting.h"
#include "marvio/frontend/tracker_options.h"
#include "marvio/frontend/view.h"

namespace marvio {

// Finds features of the lead camera in the other camera's image of the same moment.
class StereoMatcher {
 public:
  StereoMatcher(const View& lead, const View& other, const TrackerOptions& options);

  // Also updates the feature's distance, where the next search starts.
  std::optional<Sighting> Match(Feature& feature) const;

 private:
  [[nodiscard]] Eigen::Vector3d OtherBearing(const Feature& feature, double inverse_distance) const;
  [[nodiscard]] std::optional<Eigen::Vector2f> Search(const Feature& feature) const;
  std::optional<Sighting> MatchNear(const std::optional<Eigen::Vector2f>& guess,
                                    Feature& feature) const;

  const View& lead_;
  const View& other_;
  Eigen::Vector3d baseline_;
  double tolerance_;  // radians
  double max_inverse_distance_;
};

}  // namespace marvio
