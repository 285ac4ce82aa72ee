#pragma once

#include <deque>
#include <optional>

#include "marvio/estimator/aiding/fix_aiding.h"
#include "marvio/estimator/aiding/wheel_aiding.h"
#include "marvio/estimator/calibration/frame_clock.h"
#include "marvio/estimator/initialization/start_schedule.h"
#include "marvio/estimator/pipeline/bridge.h"
#include "marvio/estimator/pipeline/image_agreement.h"
#include "marvio/estimator/pipeline/jump_monitor.h"
#include "marvio/estimator/pipeline/keyframe_policy.h"
#include "marvio/estimator/pipeline/rest_detector.h"
#include "marvio/estimator/pipeline/rig_lenses.h"
#include "marvio/estimator/pipeline/track_quarantine.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/user_factor.h"

namespace marvio {

// Keeps frames apart on the IMU's clock when the time offset's estimate falls.
inline constexpr Nanoseconds kShortestFrameGap = 1000;

struct FrameInput {
  Nanoseconds image_stamp = 0;
  Nanoseconds stamp = 0;       // on the IMU's clock
  std::vector<ImuStep> steps;  // since the frame before; empty if the IMU does not cover that time
  bool clock_stepped = false;  // since the frame before
};

// The estimator gave up a window that had given poses.
struct Restart {
  RestartReason reason = RestartReason::kSolveFailed;
  std::vector<NavState> states;  // of that window's frames, which stay as they were given out
};

struct Prediction {
  Eigen::Quaterniond turn;  // of the IMU, since the frame before
  std::optional<Restart> restart;
  SlideOutcome dropped;  // MARGIN_SECOND_NEW
};

struct Correction {
  std::vector<TrackId> bad_tracks;
  std::optional<Restart> restart;
};

// The newest frame as it goes out.
struct FrameEstimate {
  Health health = Health::kInitializing;
  std::optional<Estimate> estimate;  // final at once while recovering
  bool at_rest = false;
  int landmarks = 0;
  std::shared_ptr<const std::vector<CalibrationParameter>> calibration;
  std::optional<Estimate> geo{};
  AidingStatus aiding{};
  std::vector<std::string> warnings{};
};

// The back end: observations and IMU steps in, an estimate and its health out. It gathers keyframes
// until it can initialize, then tracks, and starts over from the last good pose if it diverges.
//
// Each frame passes through Predict(), IsKeyframe(), Correct(), Slide() and Report(), in that
// order.
class Estimator {
 public:
  Estimator(const Calibration& calibration, const OdometryOptions& options);

  // Adds the frame where the IMU puts it. If the frame before was no keyframe, that leaves.
  Prediction Predict(const FrameInput& input);

  [[nodiscard]] bool IsKeyframe(std::span<const FeatureObservation> features) const;

  // Solves the window with the frame's observations if it is a keyframe, or if every frame is to be
  // solved. Restarts if the estimate has diverged. A keyframe's Conflict may take the next frames'
  // effort too, and none of those is a keyframe.
  Correction Correct(std::span<const FeatureObservation> features, bool keyframe);

  // Removes what the window has of these tracks, but for what is in the prior. `tracks` is sorted.
  void Forget(std::span<const TrackId> tracks);

  // Marginalizes the oldest keyframes, after a keyframe has been solved. The outcome has the
  // states of just those frames that were reported.
  SlideOutcome Slide();

  FrameEstimate Report();

  // False if a state that it names is not a keyframe of the window.
  bool AddFactor(const UserFactor& factor);
  InputStatus Add(const PositionFix& fix) { return fixes_.Add(fix, window()); }
  InputStatus Add(const WheelSpeed& speed) { return wheels_.Add(speed, window()); }

  [[nodiscard]] const SlidingWindow& sliding_window() const { return sliding_; }
  [[nodiscard]] const Window& window() const { return sliding_.window(); }
  // IMU time less image stamp, in seconds, as estimated for a frame with this stamp.
  [[nodiscard]] double TimeOffsetAt(Nanoseconds image_stamp) const;
  // The same for the next frame, less the error of that one stamp.
  [[nodiscard]] double ExposureOffsetOf(Nanoseconds image_stamp) const;

  // The frames that were given an estimate but not yet their final one.
  [[nodiscard]] std::vector<NavState> PendingStates() const;

  // On the IMU's clock, and later than the frame `before`.
  [[nodiscard]] Nanoseconds ExposureTime(Nanoseconds image_stamp,
                                         std::optional<Nanoseconds> before) const;
  // Dead reckoning, with its covariance.
  [[nodiscard]] Estimate Carried(const Estimate& estimate, std::span<const ImuStep> steps) const;

  // These let a new instance take over from a `former` one by going through its frames again; see
  // Successor. Retrace() comes after Predict(), until there are poses. It makes them begin when and
  // where those that were `given_out` did. ForgetReported() makes all poses so far count as final.
  void Succeed(const Estimator& former);
  void Retrace(const std::optional<Estimate>& given_out, double seconds_given_out);
  void ForgetReported() { unfinished_.clear(); }
  // Keyframes before this time are only gathered.
  void PostponeStart(Nanoseconds time) { start_.PostponeTo(time); }
  // From now on poses follow the IMU alone, which leaves each frame's effort to the new instance.
  void Retire();
  // Whether the last keyframe has had its solve, with all that follows from it.
  [[nodiscard]] bool is_up_to_date() const { return !is_retired_ && !paused_; }
  // Of all starts and solves so far.
  [[nodiscard]] double effort() const { return start_.effort() + sliding_.effort(); }

 private:
  // The last keyframe at which all was well: what a restart goes on from.
  struct Checkpoint {
    Bridge bridge;
    CalibrationStates calibration;
    Eigen::MatrixXd calibration_covariance;
  };

  // What a solve's result is compared with, in the output's world.
  struct BeforeSolve {
    std::optional<Estimate> predicted;
    NavState last_keyframe;
  };

  // A keyframe whose conflict is not settled yet. Later frames go on from its unsettled state. In
  // the end all is taken back to the keyframe, and carried forward again.
  struct PausedUpdate {
    BeforeSolve before;
    StateMatrix covariance;
    std::optional<Estimate> geo;
    std::optional<Checkpoint> checkpoint;
    std::optional<bool> pose_is_due;
    std::vector<std::function<void(Window&)>> changes{};  // that the window has had since
  };

  void CarryForward(const NavState& before, const Preintegration& imu, Nanoseconds stamp);
  [[nodiscard]] std::vector<Observation> Observe(std::span<const FeatureObservation> features,
                                                 bool with_directions) const;
  [[nodiscard]] bool FirstPoseIsDue() const;
  void AddObservations(std::span<const Observation> observations, bool keyframe);
  void NoteKeyframe(std::span<const Observation> observations);
  void ChangeWindow(std::function<void(Window&)> change);
  void AddRecentRest(Window& window) const;
  void GoOnWithStart();
  // These are empty if a solve failed.
  std::optional<OutlierSummary> BeginUpdate();
  std::optional<OutlierSummary> ResumeUpdate();
  std::optional<OutlierSummary> FinishUpdate(const BeforeSolve& before);
  std::optional<OutlierSummary> Judge(const BeforeSolve& before);
  void KeepFixesOutOfOutput(const BeforeSolve& before);
  void TakeStock(Eigen::MatrixXd calibration_covariance);
  bool Enter(Phase next);
  bool PlaceFirstPose();
  [[nodiscard]] std::optional<RestartReason> Divergence() const;
  std::optional<Restart> StartOver(RestartReason reason);
  [[nodiscard]] Health PoseHealth() const;
  [[nodiscard]] Estimate InOutputWorld() const;
  [[nodiscard]] double AgeOf(Nanoseconds image_stamp) const;

  OdometryOptions options_;
  CalibrationStates given_calibration_;
  SlidingWindow sliding_;
  KeyframePolicy keyframes_;
  RestDetector rest_;
  TrackQuarantine quarantine_;
  JumpMonitor jumps_;
  FrameClock frame_clock_;
  FixAiding fixes_;
  WheelAiding wheels_;
  StartSchedule start_;
  RigLenses lenses_;
  ImageAgreement images_;

  Phase phase_ = Phase::kGathering;
  FrameId next_frame_ = 0;
  std::optional<Nanoseconds> first_image_stamp_;
  std::int64_t next_user_factor_ = 0;
  bool slide_is_due_ = false;
  bool at_rest_ = false;
  bool is_off_track_ = false;  // the newest frame was not solved, and its features are elsewhere
  std::optional<bool> pose_is_due_;  // while retracing
  double seconds_given_out_ = 0;
  std::optional<PausedUpdate> paused_;
  bool is_retired_ = false;
  std::optional<Nanoseconds> last_restart_;
  StateMatrix covariance_ = StateMatrix::Zero();              // of the newest frame
  Eigen::Vector3d start_position_ = Eigen::Vector3d::Zero();  // of the latest start
  std::optional<Estimate> geo_;                               // of the newest frame
  std::vector<std::string> warnings_;
  std::optional<Checkpoint> checkpoint_;
  std::shared_ptr<const std::vector<CalibrationParameter>> calibration_parameters_;
  std::deque<NavState> unfinished_;  // as they were given out
};

}  // namespace marvio
