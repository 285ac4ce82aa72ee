#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "marvio/estimator/aiding_input.h"
#include "marvio/estimator/calibration.h"
#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/input_status.h"
#include "marvio/estimator/map_snapshot.h"
#include "marvio/estimator/map_update.h"
#include "marvio/estimator/options.h"
#include "marvio/estimator/user_factor.h"

namespace marvio {

class SlidingWindow;

// Visual-inertial odometry: IMU samples and frames in, one FrameResult for each frame out.
//
// The two streams may interleave in any way with the same result. A frame waits until an IMU
// sample at or after its time has come, and is then processed within that call. Instances share
// nothing; one instance is not safe to call from two threads at once. LiveOdometry is.
//
// Input that no sensor gives (NaN, an image of another size or type) throws
// std::invalid_argument and changes nothing.
//
// A stamp that jumps by more than 0.2 s may be held until later input explains it. A stray is then
// dropped, with a warning in the next result. A step of either clock is measured and taken out.
// States are always stamped on the IMU's clock as it was at their time.
class Odometry {
 public:
  // Stereo if the calibration has two cameras.
  Odometry(const Calibration& calibration, const OdometryOptions& options);
  ~Odometry();

  // An instance that was moved from can only be assigned to or destroyed.
  Odometry(Odometry&& other) noexcept;
  Odometry& operator=(Odometry&& other) noexcept;

  // Makes this instance as it was when constructed: a new world frame, any stamps, and no results.
  void Reset();

  InputStatus AddImu(const ImuSample& sample);

  // One CV_8UC1 image for each camera, empty where the frame lacks it. The caller may reuse the
  // pixels when the call returns: they are copied if, and only if, the frame has to wait.
  InputStatus AddImages(Nanoseconds stamp, std::vector<cv::Mat> images);

  // A frame from the application's own front end, in place of AddImages().
  InputStatus AddFeatures(Nanoseconds stamp, std::vector<FeatureObservation> observations);

  // See docs/aiding.md. These may come early, or late by nearly the window's span. One that comes
  // before the frame that follows it gives the same result whenever that was.
  InputStatus AddPositionFix(const PositionFix& fix);
  InputStatus AddWheelSpeed(const WheelSpeed& speed);

  // Adds the application's own measurement, which counts from the next keyframe on. Throws
  // std::invalid_argument if its blocks do not fit, or if it observes global position or yaw.
  InputStatus AddFactor(const UserFactor& factor);

  // The results not yet taken, oldest first. Only the newest 5,000 keep their observations, and
  // only the newest 50,000 are kept at all; the first result then tells of the loss.
  std::vector<FrameResult> TakeResults();

  // The last estimate, carried forward to the newest IMU sample. Empty where that would be a guess:
  // before the first pose, while recovering, across a jump in the IMU's stamps, and once no
  // features have been seen for imu.max_dead_reckoning.
  [[nodiscard]] std::optional<NavState> Propagated() const;

  // The frames and landmarks that no FrameResult has given as final yet, as estimated now.
  [[nodiscard]] std::vector<NavState> PendingStates() const;
  [[nodiscard]] std::vector<MapPoint> PendingPoints() const;

  // The calibration with the online estimates in it.
  [[nodiscard]] Calibration CurrentCalibration() const;

  // With map.enabled, a thread of its own builds a map and closes loops; see docs/map.md. It never
  // changes or delays a FrameResult. Without that option, these throw std::logic_error.

  // Makes a saved map the one that this run looks for itself in, and extends. Call it before the
  // first frame; Reset() forgets it. Throws std::invalid_argument if the file is no whole map.
  void LoadMap(const std::filesystem::path& file);

  // The updates not yet taken, oldest first: one for each keyframe with a pose that the map has
  // come to. Only the newest 50,000 are kept.
  std::vector<MapUpdate> TakeMapUpdates();

  // Returns once the map is at most `backlog` keyframes behind. Input that comes faster than real
  // time should wait now and then, since a map that is 64 behind passes keyframes over.
  void WaitForMap(int backlog = 0);

  // Waits for the map first.
  [[nodiscard]] MapSnapshot SnapshotOfMap();

  // For audits. Unlike the rest of this class, what lies behind it may change in any release.
  [[nodiscard]] const SlidingWindow& sliding_window() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace marvio
