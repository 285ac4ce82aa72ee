#pragma once

#include <optional>

#include "marvio/estimator/odometry.h"
#include "marvio/tools/verify/finding.h"

namespace marvio {

// Has the estimator invented information on global position or yaw? Every check of `marvio verify`
// asks this too, since the gauge leak shows such a fault long before the errors do.
class LeakCheck {
 public:
  // Measures the leak of a window that has a prior.
  void Measure(const SlidingWindow& sliding);

  // Follows a run, and must be given each result. What has leaked stays in the prior, so it is
  // enough to measure now and then.
  void Follow(const Odometry& odometry, const FrameResult& result);

  void Add(const LeakCheck& other);

  // Adds the largest leak to the verdict, and fails the finding if that is more than rounding.
  [[nodiscard]] Finding Judge(Finding finding) const;

 private:
  void Note(double leak);

  std::optional<double> largest_;
  unsigned marginalizations_ = 0;
  bool due_ = false;
};

}  // namespace marvio
