#pragma once

#include <optional>

#include "marvio/estimator/frame_result.h"
#include "marvio/tools/evaluation/trajectory_error.h"

namespace marvio {

// Holds the odometry to what `tracking` promises: that the position is as good as its covariance
// says. Position and yaw are aligned at the first pose, and never again.
class PositionCheck {
 public:
  struct Error {
    Nanoseconds stamp = 0;  // of the truth
    double distance = 0;    // m
    double sigma = 0;       // m; the root of the trace of the position's covariance
    double in_sigmas = 0;   // with the floor; infinite if the estimate is not a number
  };

  // `sigma_floor`, in metres, is added to each sigma in quadrature, since the first pose itself is
  // no better known.
  explicit PositionCheck(double sigma_floor) : sigma_floor_(sigma_floor) {}

  // Empty if the result has no estimate.
  std::optional<Error> Add(const FrameResult& result, const NavState& truth);

  // In sigmas, of the frames that were tracking. Zero if none was.
  [[nodiscard]] const Error& worst() const { return worst_; }

 private:
  double sigma_floor_;
  std::optional<StatePair> first_;
  Error worst_;
};

}  // namespace marvio
