#pragma once

#include <functional>
#include <memory>
#include <string>

#include "marvio/estimator/body_state.h"
#include "marvio/estimator/input_observer.h"
#include "marvio/estimator/odometry.h"

namespace marvio {

// The last frame's estimate, carried forward to an IMU sample.
struct LiveState {
  BodyState body;
  std::optional<BodyState> geo;  // in the frame of the position fixes; see FrameResult::geo
  Health health = Health::kInitializing;  // the frame's, but kImuOnly once that is too old
  double age = 0;                         // seconds since the frame
  // Rises, and wraps around, whenever `body` steps: at a restart, a realignment, or a correction of
  // over LiveOptions::reset_step.
  std::uint8_t reset_counter = 0;
};

struct LiveOptions {
  OutputFrames frames{};
  int max_waiting_frames = 4;  // one more drops the oldest
  double max_age = 0.5;        // s, beyond which health is kImuOnly
  double reset_step = 0.2;     // m
  std::shared_ptr<InputObserver> recorder{};
};

// Each may be empty. All are called on one thread of LiveOdometry's, and may take as long as they
// like. They may call anything of it but Flush() and its destructor. What they throw is kept in
// LiveStatus::error.
struct LiveCallbacks {
  // For each IMU sample from the first pose on, until that is imu.max_dead_reckoning old. After a
  // callback has stalled, for the newest sample alone.
  std::function<void(const LiveState&)> on_state;
  // For each frame. `state` is its estimate, if it has one, as on_state would give it. After a
  // stall, the newest 2,000 results follow; FrameResult::results_lost tells of the rest.
  std::function<void(const FrameResult& result, const std::optional<LiveState>& state)> on_result;
  std::function<void(const MapUpdate&)> on_map_update;  // with map.enabled
};

// Counts since construction.
struct LiveStatus {
  std::int64_t imu_samples = 0;     // that the estimator has accepted
  std::int64_t frames = 0;          // likewise
  std::int64_t frames_dropped = 0;  // because it was behind
  std::int64_t refused = 0;         // input of any kind with another status than kAccepted
  int waiting_frames = 0;
  std::string error;  // the first exception of the estimator, the recorder or a callback
};

// An Odometry on a thread of its own, for a robot; see docs/robot.md. Any thread may call any
// function at any time, and adding input never waits for a solve or a callback.
//
// When the estimator falls behind, frames are dropped and counted. IMU samples never are. Only when
// 65,536 of them wait are more refused, with kQueueFull. Any other status is not known before the
// estimator comes to the input, and is counted. Input that no sensor gives throws
// std::invalid_argument at once.
class LiveOdometry {
 public:
  LiveOdometry(const Calibration& calibration, const OdometryOptions& options,
               LiveCallbacks callbacks, const LiveOptions& live = {});
  // Works off the input that waits, and then stops.
  ~LiveOdometry();

  // As Odometry's. The images' pixels are copied.
  InputStatus AddImu(const ImuSample& sample);
  InputStatus AddImages(Nanoseconds stamp, std::span<const cv::Mat> images);
  InputStatus AddFeatures(Nanoseconds stamp, std::vector<FeatureObservation> observations);
  InputStatus AddPositionFix(const PositionFix& fix);
  InputStatus AddWheelSpeed(const WheelSpeed& speed);

  [[nodiscard]] LiveStatus Status() const;

  // Returns once all input so far is worked off, and its callbacks have returned.
  void Flush();

  // Lends the Odometry between two inputs, to load or save a map or to read the calibration. The
  // estimator waits meanwhile. `use` must not add input, take results or reset it.
  void Use(const std::function<void(Odometry&)>& use);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace marvio
