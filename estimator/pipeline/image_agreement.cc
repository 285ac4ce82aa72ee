#include "marvio/estimator/pipeline/image_agreement.h"

#include <utility>

namespace marvio {
namespace {

constexpr int kFewestToTrack = 9;  // fewer can all be wrong, and no test would tell
constexpr int kDistrustStep = 2;   // and one is forgiven for each good keyframe
constexpr int kMostDistrust = 8;
constexpr int kOutliersByChance = 5;  // so that a few bad tracks among few are no large share

}  // namespace

void ImageAgreement::Begin(Nanoseconds stamp) {
  has_just_begun_ = true;
  distrust_ = 0;
  last_seen_ = stamp;
}

bool ImageAgreement::Note(const OutlierSummary& outliers, Nanoseconds stamp) {
  inliers_ = outliers.inliers;
  // A start has just shed its outliers. If it misses a third of the next features, it is most
  // likely in a false minimum.
  const int tolerated = std::exchange(has_just_begun_, false)
                            ? std::min(outliers.inliers, outliers.inliers / 2 + kOutliersByChance)
                            : outliers.inliers;
  const bool contradicted = outliers.outliers > std::max(tolerated, kFewestInliers);
  distrust_ = contradicted ? distrust_ + kDistrustStep : std::max(0, distrust_ - 1);
  if (inliers_ < kFewestInliers) return false;
  last_seen_ = stamp;
  return is_trusted();
}

bool ImageAgreement::HasEnoughToTrack() const { return inliers_ >= kFewestToTrack; }

bool ImageAgreement::IsRefuted(bool young) const {
  return distrust_ >= (young ? kDistrustStep : kMostDistrust);
}

}  // namespace marvio
