#pragma once

#include <memory>
#include <span>
#include <vector>

#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/rig.h"
#include "marvio/frontend/tracker_options.h"

namespace marvio {

// The front end, which turns images into feature observations. Call Track() for every frame, and
// then CompleteKeyframe() if the frame is chosen as a keyframe. The first is cheap optical flow.
// The second is precise and costs more, which only keyframes deserve, since only their observations
// enter the estimator's prior. docs/frontend.md describes the method and cites its sources.
//
// Returned observations are sorted by track, then camera, and stay valid until the next call. A
// track may be missing from some frames and return later. Unusable cameras or frames throw
// std::invalid_argument, and change nothing.
class Tracker {
 public:
  Tracker(const std::vector<RigCamera>& cameras, const TrackerOptions& options);
  ~Tracker();

  // Throws std::invalid_argument unless each camera has an image that is CV_8UC1 and of the
  // calibrated size, or an empty one where the frame lacks it.
  void Check(std::span<const cv::Mat> images) const;

  // Follows the features into the next frame, whose images must pass Check().
  // `previous_from_current` is the IMU's rotation since the last frame, which was `seconds` ago.
  //
  // It returns observations in the lead camera only, good to a few tenths of a pixel. The lead is
  // the first camera, unless that lacks an image or can track little while the other can. The
  // images must not change until CompleteKeyframe() has returned, and are not read later.
  const std::vector<FeatureObservation>& Track(std::span<const cv::Mat> images,
                                               const Eigen::Quaterniond& previous_from_current,
                                               double seconds);

  // Refines the features of the frame last tracked, rejects outliers, detects new features where
  // they are missing, and matches them in the other camera: all that have no match, and some of the
  // others in turn. Returns the observations of both cameras.
  const std::vector<FeatureObservation>& CompleteKeyframe();

  // Ends tracks that the estimator found to be wrong. Unknown ids are ignored.
  void Drop(std::span<const TrackId> tracks);

  // Ends tracks that are fixed in the image, such as on the vehicle itself, and detects no features
  // at their pixels for some time. Unknown ids are ignored.
  void DropFixed(std::span<const TrackId> tracks);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace marvio
