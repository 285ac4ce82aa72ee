#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/estimator/prior_record.h"
#include "marvio/estimator/recovered_factors.h"
#include "marvio/factors/imu_types.h"
#include "marvio/frontend/feature_observation.h"

namespace marvio {

enum class Health : std::uint8_t {
  kInitializing,  // no pose yet, or a provisional one whose scale or calibration is in doubt
  kTracking,
  kImuOnly,     // too few features; the pose is dead reckoning
  kRecovering,  // restarted from the last good pose, in the same world frame
};
inline constexpr std::array kHealthNames = {"initializing", "tracking", "imu_only", "recovering"};

// Why the estimator gave up its window and started over.
enum class RestartReason : std::uint8_t {
  kNoFeatures,        // for longer than imu.max_dead_reckoning
  kFeaturesDisagree,  // most were outliers, for several keyframes
  kImplausibleState,  // a speed or a bias that no working sensor has
  kSolveFailed,
  kImuGap,  // too long to bridge
  kClockStep,
};
inline constexpr std::array kRestartReasonNames = {"no_features",       "features_disagree",
                                                   "implausible_state", "solve_failed",
                                                   "imu_gap",           "clock_step"};

struct Estimate {
  NavState state;
  // In the tangent order of imu_types.h, with position and yaw relative to the first pose.
  StateMatrix covariance = StateMatrix::Zero();
};

struct MapPoint {
  TrackId track = 0;
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
};

// Wall-clock seconds spent on one frame. They are reported, and never steer the estimator.
struct StageTimes {
  double tracking = 0;
  double solving = 0;
  double marginalizing = 0;
};

// What has become of the position fixes and the wheel speeds since the run began. Wheels are
// counted in intervals between keyframes.
struct AidingStatus {
  int fixes_used = 0;
  int fixes_rejected = 0;
  int wheels_used = 0;
  int wheels_rejected = 0;
  double wheel_scale = 1;        // the true distance over that which the wheels give
  double wheel_scale_sigma = 0;  // zero until it is estimated
};

// What processing one frame gave.
struct FrameResult {
  Nanoseconds image_stamp = 0;
  Health health = Health::kInitializing;
  std::optional<Estimate> estimate;  // present for every frame from the first pose on
  bool keyframe = false;
  bool at_rest = false;
  bool restarted = false;  // the estimator diverged and restarted at this frame
  int window_size = 0;
  int landmarks = 0;  // seen in the last keyframe and used by the estimator
  double time_offset = 0;
  std::vector<Eigen::Isometry3d> imu_from_camera;
  std::vector<FeatureObservation> observations;
  std::vector<NavState> smoothed;   // earlier frames, in order, whose estimate is now final
  std::vector<MapPoint> points;     // landmarks whose estimate is now final
  std::vector<PriorRecord> priors;  // one for each marginalization
  // With prior.recover_factors, one for each keyframe that left the window.
  std::vector<RecoveredFactors> recovered;
  std::vector<std::string> warnings;
  StageTimes times;
  std::int64_t results_lost = 0;  // just before this one, because they were not taken in time
  std::optional<RestartReason> restart_reason;  // present if `restarted`
  // The calibration that is estimated online, as of the last keyframe with a pose; null before.
  std::shared_ptr<const std::vector<CalibrationParameter>> calibration;
  ImuNoise imu_noise;      // with which the estimator weighs the IMU at this frame
  double pixel_noise = 0;  // and a typical feature
  // From this frame on, a time offset or a camera rotation far from the earlier one is used.
  bool realigned = false;
  // `estimate` in the frame of the position fixes, from the third that agrees on. Its yaw has a
  // wide variance until the rig has moved. Unlike `estimate`, it steps when a fix corrects it.
  std::optional<Estimate> geo;
  AidingStatus aiding;
};

}  // namespace marvio
