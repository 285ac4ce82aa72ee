#pragma once

#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// Where a new window belongs in the output's world.
struct Arrival {
  // The position and heading of its newest frame, with the covariance that `anchor` has.
  Estimate newest;
  FrameId anchor = 0;  // from this frame on, the window itself has measured the way
};

// Leads from the last pose at which all was well to the first of a new window, so that the way
// travelled during a restart is not lost.
class Bridge {
 public:
  explicit Bridge(const Estimate& good) : good_(good), reckoned_(good) {}

  // For each later frame, with the IMU's motion since the one before. That may have gaps.
  void Advance(const Preintegration& imu, Nanoseconds stamp);

  // The IMU may be what went wrong, so only its gyroscope's heading is used from now on.
  void DistrustImu() { trusts_imu_ = false; }

  // What goes out meanwhile: the good position, as uncertain as a rig that may have gone any way.
  [[nodiscard]] Estimate Held() const;

  // `covariance` is that of the window's newest frame.
  [[nodiscard]] Arrival ArrivalOf(const Window& window, const StateMatrix& covariance) const;

  [[nodiscard]] const Estimate& reckoned() const { return reckoned_; }

 private:
  [[nodiscard]] std::optional<Estimate> ByImu(const NavState& seen,
                                              const StateMatrix& covariance) const;
  [[nodiscard]] Arrival ByVelocities(const Window& window) const;
  // What the gyroscope's noise, faults and silences have added.
  [[nodiscard]] double HeadingVariance() const;

  Estimate good_;
  Estimate reckoned_;  // from there, by the IMU alone
  bool trusts_imu_ = true;
  double turn_variance_ = 0;
  double unfelt_seconds_ = 0;
};

}  // namespace marvio
