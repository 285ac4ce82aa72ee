#pragma once

#include <deque>
#include <optional>

#include "marvio/estimator/pipeline/keyframe_policy.h"
#include "marvio/estimator/pipeline/rest_detector.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/user_factor.h"

namespace marvio {

struct FrameInput {
  Nanoseconds image_stamp = 0;
  Nanoseconds stamp = 0;       // on the IMU's clock
  std::vector<ImuStep> steps;  // since the frame before
  Eigen::Vector3d gyro = Eigen::Vector3d::Zero();
  bool clock_stepped = false;  // since the frame before, so the window cannot go on
};

// The back end: sightings and IMU steps in, an estimate and its health out. It gathers keyframes
// until it can initialize, then tracks, and starts over from the last good pose if it diverges.
//
// For each frame, call Predict(), then IsKeyframe(), then Update().
class Estimator {
 public:
  Estimator(const Calibration& calibration, const OdometryOptions& options, double focal_length);

  // Adds the frame where the IMU puts it. Returns the IMU's turn since the frame before.
  Eigen::Quaterniond Predict(const FrameInput& input, FrameResult& result);

  [[nodiscard]] bool IsKeyframe(std::span<const SightLine> sightings) const {
    return keyframes_.IsKeyframe(window(), sightings);
  }

  // Completes `result`, whose `keyframe` must be set. Returns the tracks found to be wrong.
  std::vector<TrackId> Update(std::span<const SightLine> sightings, FrameResult& result);

  // False if a state that it names is not a keyframe of the window.
  bool AddFactor(const UserFactor& factor);

  [[nodiscard]] const SlidingWindow& sliding_window() const { return sliding_; }
  [[nodiscard]] const Window& window() const { return sliding_.window(); }

  // The frames that were given an estimate but not yet their final one.
  [[nodiscard]] std::vector<NavState> PendingStates() const;

 private:
  enum class Phase : std::uint8_t {
    kGathering,  // keyframes, but no states
    kSettling,   // states, but too uncertain to give out
    kRunning,
  };

  void NoteKeyframe(std::span<const SightLine> sightings);
  void TryToInitialize();
  std::optional<OutlierSummary> Correct();
  bool AgreesWithImages(const OutlierSummary& verdict);
  [[nodiscard]] bool IsReadyToRun() const;
  [[nodiscard]] bool HasDiverged() const;
  void Restart(FrameResult& result);
  void Report(FrameResult& result);
  void Finish(const std::vector<NavState>& finished, FrameResult& result);
  [[nodiscard]] Estimate InOutputWorld() const;
  [[nodiscard]] double Span() const;

  Calibration calibration_;
  OdometryOptions options_;
  KeyframePolicy keyframes_;
  RestDetector rest_;
  SlidingWindow sliding_;

  Phase phase_ = Phase::kGathering;
  FrameId next_frame_ = 0;
  std::int64_t next_user_factor_ = 0;
  bool follows_keyframe_ = false;
  bool at_rest_ = false;
  int inliers_ = 0;
  int distrust_ = 0;  // rises with each keyframe whose features mostly disagree
  Nanoseconds last_seen_ = 0;
  StateMatrix covariance_ = StateMatrix::Zero();              // of the newest frame
  Eigen::Vector3d start_position_ = Eigen::Vector3d::Zero();  // of the latest start
  // The last good pose, turned on by the gyroscope: what is given out while recovering.
  std::optional<Estimate> fallback_;
  Nanoseconds fallback_age_ = 0;
  std::deque<NavState> unfinished_;  // as they were given out
};

}  // namespace marvio
