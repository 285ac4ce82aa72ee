#pragma once

#include "marvio/estimator/input/imu_buffer.h"
#include "marvio/estimator/live/body_frame.h"
#include "marvio/estimator/live_odometry.h"

namespace marvio {

// A frame's estimate, with all that it takes to carry that forward and give it out.
struct Departure {
  Estimate estimate;
  std::optional<Estimate> geo;
  Health health = Health::kInitializing;
  std::uint8_t reset_counter = 0;
  Eigen::Isometry3d world_from_odometry = Eigen::Isometry3d::Identity();
  ImuNoise noise;
  ImuIntrinsics intrinsics;
};

// Carries the newest Departure to each IMU sample. It has no threads.
class Propagator {
 public:
  Propagator(const ImuOptions& imu, const LiveOptions& live)
      : imu_options_(imu), frames_(live.frames), max_age_(live.max_age) {}

  // Returns the state at the departure's own time.
  LiveState Depart(const Departure& departure);

  // A jump in the stamps cannot be bridged, so there is no state until a frame after it.
  void Add(const ImuSample& sample);

  // At the last sample.
  std::optional<LiveState> State();

 private:
  [[nodiscard]] std::vector<ImuStep> Steps(Nanoseconds begin, Nanoseconds end) const;
  [[nodiscard]] LiveState Expressed(const Estimate& estimate,
                                    const std::optional<Estimate>& geo) const;

  ImuOptions imu_options_;
  OutputFrames frames_;
  double max_age_;
  ImuBuffer samples_;
  std::optional<Departure> departure_;
  std::optional<Preintegration> since_;  // the departure
  Nanoseconds reached_ = 0;              // by that
};

}  // namespace marvio
