#pragma once

#include "marvio/estimator/live/inbox.h"
#include "marvio/estimator/live/outbox.h"

namespace marvio {

// What LiveOdometry's estimating thread does with each input. It has no threads itself.
class LiveEstimator {
 public:
  LiveEstimator(const Calibration& calibration, const OdometryOptions& options,
                const LiveOptions& live)
      : odometry_(calibration, options), has_map_(options.map.enabled), live_(live) {}

  // Gives a fix or a speed its time of arrival.
  InputStatus Add(LiveInput& input);
  // If that throws, the recorder is let go.
  void Record(const LiveInput& input);
  void SendResults(Outbox& outbox);

  Odometry& odometry() { return odometry_; }

 private:
  Departure DepartureOf(const FrameResult& result);

  Odometry odometry_;
  bool has_map_;
  LiveOptions live_;
  Nanoseconds last_imu_stamp_ = 0;
  std::optional<Departure> last_;
};

}  // namespace marvio
