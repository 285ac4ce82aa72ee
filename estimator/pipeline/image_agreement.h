#pragma once

#include "marvio/estimator/window/outliers.h"

namespace marvio {

// Keeps the record of how well the last keyframes' features have borne out the estimate.
class ImageAgreement {
 public:
  // With fewer inliers than this, a keyframe counts as having seen nothing.
  static constexpr int kFewestInliers = 6;

  // For a window that has just been initialized.
  void Begin(Nanoseconds stamp);

  // For each solve. Returns whether the images now vouch for the estimate.
  bool Note(const OutlierSummary& outliers, Nanoseconds stamp);

  // Withholds trust until the next keyframe that agrees.
  void Doubt() { distrust_ = std::max(distrust_, 1); }

  [[nodiscard]] bool is_trusted() const { return distrust_ == 0; }
  // Of the last solve.
  [[nodiscard]] int inliers() const { return inliers_; }
  // Whether those are so many that a wrong one would show.
  [[nodiscard]] bool HasEnoughToTrack() const;
  // Whether the features have disagreed for too long. A `young` window gets no second chance.
  [[nodiscard]] bool IsRefuted(bool young) const;
  [[nodiscard]] double SecondsBlind(Nanoseconds now) const { return ToSeconds(now - last_seen_); }

 private:
  bool has_just_begun_ = false;
  int inliers_ = 0;
  int distrust_ = 0;  // rises with each keyframe whose features mostly disagree
  Nanoseconds last_seen_ = 0;
};

}  // namespace marvio
