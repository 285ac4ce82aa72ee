#include "marvio/tools/checks/stereo_check.h"

#include <array>

#include "marvio/config/input_error.h"
#include "marvio/frontend/tracker.h"

namespace marvio {
namespace {

void MatchOnce(const std::vector<RigCamera>& cameras, const cv::Mat& first, const cv::Mat& second,
               StereoMatches& counts) {
  Tracker tracker(cameras, {});
  tracker.Track(std::array{first, second}, Eigen::Quaterniond::Identity(), 0);
  counts.Add(tracker.CompleteKeyframe());
}

}  // namespace

void StereoMatches::Add(std::span<const FeatureObservation> observations) {
  for (const FeatureObservation& each : observations) ++(each.camera == 0 ? features : matches);
}

void StereoCheck::Try(std::span<const cv::Mat> images) {
  if (images.size() < 2 || images[0].empty() || images[1].empty()) return;
  MatchOnce(cameras_, images[0], images[1], as_given_);
  if (images[0].size() == images[1].size()) MatchOnce(cameras_, images[1], images[0], swapped_);
}

void StereoCheck::ThrowIfSwapped(const std::string& place) const {
  if (swapped_.matches < 20 + 2 * as_given_.matches) return;
  throw InputError(
      "{}: the left and right cameras seem swapped: {:.0f}% of the features match as given, and "
      "{:.0f}% with cam0 and cam1 exchanged; if they are not, one camera's rotation is degrees off "
      "the other's",
      place, 100 * as_given_.Fraction(), 100 * swapped_.Fraction());
}

}  // namespace marvio
