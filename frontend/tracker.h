#pragma once

#include <memory>
#include <span>
#include <vector>

#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/rig.h"
#include "marvio/frontend/tracker_options.h"

namespace marvio {

// Images in, feature observations out. Every image gets the cheap Track(). Only keyframes reach
// the estimator's prior, so only they get the precise CompleteKeyframe().
//
// Returned observations are sorted by track, then camera, and stay valid until the next call. A
// track may be missing from some frames and return. Unusable cameras or frames throw
// std::invalid_argument, and change nothing.
class Tracker {
 public:
  Tracker(const std::vector<RigCamera>& cameras, const TrackerOptions& options);
  ~Tracker();

  // Throws std::invalid_argument unless each camera has an image that is CV_8UC1 and of the
  // calibrated size, or an empty one where the frame lacks it.
  void Check(std::span<const cv::Mat> images) const;

  // Follows the features into the next frame, whose images pass Check(). `previous_from_current` is
  // the IMU's rotation since the last frame, which was `seconds` ago. Reports only the lead camera,
  // to a few tenths of a pixel. That is the first, unless it lacks an image or is blind while the
  // other sees. The images must not change until CompleteKeyframe() has returned, and are not read
  // later.
  const std::vector<FeatureObservation>& Track(std::span<const cv::Mat> images,
                                               const Eigen::Quaterniond& previous_from_current,
                                               double seconds);

  // Refines the features of the frame last tracked, adds new ones where they are missing, and
  // finds them in the other camera.
  const std::vector<FeatureObservation>& CompleteKeyframe();

  // Ends tracks that the estimator found to be wrong.
  void Drop(std::span<const TrackId> tracks);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace marvio
