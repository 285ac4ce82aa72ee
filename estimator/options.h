#pragma once

#include <cstdint>

#include "marvio/factors/imu_types.h"
#include "marvio/frontend/tracker_options.h"
#include "marvio/marginalization/prior_form.h"

namespace marvio {

// Each options struct names its members once, in Describe(), for the range check, the YAML loader
// and the manual. A visitor has four members:
//   Number(name, int or double member, min, max, unit, help)
//   Flag(name, bool member, help)
//   Choice(name, enum member, std::initializer_list<const char*> names in enum order, help)
//   Group(name, options struct)

// A data sheet or an Allan plot describes a sensor at rest. In motion, vibration adds to its noise.
// A factor that is set fixes the noise at that multiple of the calibration's. One that is zero
// leaves it to be learned while running.
struct ImuOptions {
  double gravity = 9.81;
  double gyro_noise_factor = 0;
  double accel_noise_factor = 0;
  double gyro_walk_factor = 0;
  double accel_walk_factor = 0;
  double max_dead_reckoning = 5;

  // The noise that the estimator assumes at first. Where no factor is set, it is a small drone's.
  [[nodiscard]] ImuNoise InMotion(const ImuNoise& at_rest) const {
    const auto unless_set = [](double factor, double usual) { return factor > 0 ? factor : usual; };
    return {at_rest.gyro_density * unless_set(gyro_noise_factor, 1.5),
            at_rest.accel_density * unless_set(accel_noise_factor, 8),
            at_rest.gyro_random_walk * unless_set(gyro_walk_factor, 2),
            at_rest.accel_random_walk * unless_set(accel_walk_factor, 1)};
  }

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("gravity", gravity, 1.0, 30.0, "m/s^2", "Magnitude of gravity.");
    visit.Number("gyro_noise_factor", gyro_noise_factor, 0.0, 1000.0, "",
                 "Multiplies the calibration's gyroscope noise density; 0 to learn it.");
    visit.Number("accel_noise_factor", accel_noise_factor, 0.0, 1000.0, "",
                 "Multiplies the calibration's accelerometer noise density; 0 to learn it.");
    visit.Number("gyro_walk_factor", gyro_walk_factor, 0.0, 1000.0, "",
                 "Multiplies the calibration's gyroscope bias random walk; 0 for the usual.");
    visit.Number("accel_walk_factor", accel_walk_factor, 0.0, 1000.0, "",
                 "Multiplies the calibration's accelerometer bias random walk; 0 for the usual.");
    visit.Number("max_dead_reckoning", max_dead_reckoning, 0.5, 500.0, "s",
                 "After this long without features the pose is held, and the estimator restarts.");
  }
};

struct VisionOptions {
  double pixel_noise = 0.3;
  double robust_scale = 1.5;
  double outlier = 5;
  double scene_depth = 4;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("pixel_noise", pixel_noise, 0.01, 10.0, "px",
                 "Standard deviation of a typical feature's position.");
    visit.Number("robust_scale", robust_scale, 0.1, 100.0, "sigma",
                 "Reprojection error at which the Cauchy loss halves the weight.");
    visit.Number("outlier", outlier, 1.0, 1000.0, "sigma",
                 "Observations with a larger reprojection error are removed.");
    visit.Number("scene_depth", scene_depth, 0.1, 1000.0, "m",
                 "A rough guess of the scene's distance, used until it has been measured.");
  }
};

struct KeyframeOptions {
  double parallax = 15;
  double kept_tracks = 0.75;
  double min_interval = 0.24;
  double max_interval = 0.29;
  bool solve_between = false;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("parallax", parallax, 0.0, 200.0, "px",
                 "Median feature motion, less rotation, that makes a keyframe.");
    visit.Number("kept_tracks", kept_tracks, 0.0, 1.0, "",
                 "A keyframe is made when less than this share of the last one's tracks is left.");
    visit.Number("min_interval", min_interval, 0.0, 1.0, "s",
                 "Shortest time between keyframes, or 3/4 of it under kept_tracks, unless half of "
                 "the tracks are lost or max_interval is up.");
    visit.Number("max_interval", max_interval, 0.0, 2.0, "s",
                 "A keyframe is made after this long, at rest too.");
    visit.Flag("solve_between", solve_between,
               "Solve the window at every frame, not only at keyframes.");
  }
};

struct WindowOptions {
  int size = 8;
  int max_size = 24;
  bool adaptive = false;
  int min_size = 6;
  int max_iterations = 4;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("size", size, 3, 100, "keyframes", "Keyframes kept in the window.");
    visit.Number("max_size", max_size, 3, 100, "keyframes",
                 "How far the window may grow past its size, to find the scale or if adaptive.");
    visit.Flag("adaptive", adaptive,
               "Grow the window where parallax or tracks are poor, and shrink it where rich.");
    visit.Number("min_size", min_size, 3, 100, "keyframes", "How far an adaptive window shrinks.");
    visit.Number("max_iterations", max_iterations, 1, 100, "",
                 "Linearizations for each solve, if it has not converged before.");
  }
};

struct StartOptions {
  double min_wait = 1.5;
  double max_wait = 2.5;
  double scale_sigma = 0.02;
  double gyro_bias_sigma = 0.1;
  double accel_bias_sigma = 0.1;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("min_wait", min_wait, 0.3, 10.0, "s",
                 "Motion gathered before one camera's scale is first estimated.");
    visit.Number("max_wait", max_wait, 0.3, 10.0, "s",
                 "After this long poses are given, as provisional if the scale is not settled.");
    visit.Number("scale_sigma", scale_sigma, 0.001, 10.0, "",
                 "Relative uncertainty at which the scale is settled and may enter the prior.");
    visit.Number("gyro_bias_sigma", gyro_bias_sigma, 1e-6, 1.0, "rad/s",
                 "Size of the gyroscope's bias at power-on.");
    visit.Number("accel_bias_sigma", accel_bias_sigma, 1e-6, 2.0, "m/s^2",
                 "Size of the accelerometer's bias at power-on.");
  }
};

struct RestOptions {
  bool detect = true;
  double position_sigma = 0.0003;
  double rotation_sigma = 0.001;
  double velocity_sigma = 0.01;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("detect", detect, "Detect rest and use it as a measurement.");
    visit.Number("position_sigma", position_sigma, 1e-5, 1.0, "m",
                 "Movement between keyframes at rest.");
    visit.Number("rotation_sigma", rotation_sigma, 1e-6, 1.0, "rad",
                 "Rotation between keyframes at rest.");
    visit.Number("velocity_sigma", velocity_sigma, 1e-4, 1.0, "m/s", "Vibration at rest.");
  }
};

struct OnlineCalibrationOptions {
  bool time_offset = true;
  bool extrinsics = true;
  double time_offset_sigma = 0.01;
  double rotation_sigma = 0.01;
  double position_sigma = 0.005;
  double stereo_rotation_sigma = 0.002;
  double stereo_position_sigma = 0.0002;
  double baseline_sigma = 0.001;
  bool clock_drift = true;
  double clock_drift_sigma = 3e-5;
  bool stamp_jitter = true;
  bool rolling_shutter = true;
  double readout_sigma = 0.015;
  bool intrinsics = true;
  double focal_sigma = 0.005;
  double centre_sigma = 0.003;
  double distortion_sigma = 0.002;
  bool imu_scale = true;
  double imu_scale_sigma = 0.005;
  double imu_alignment_sigma = 0.003;
  bool imu_noise = true;
  bool pixel_noise = true;
  bool find_time_offset = true;
  bool find_rotation = true;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("time_offset", time_offset, "Estimate the camera-IMU time offset.");
    visit.Flag("extrinsics", extrinsics, "Estimate each camera's pose on the IMU.");
    visit.Flag("find_time_offset", find_time_offset,
               "With time_offset, search for an offset of up to 1 s from the calibrated one.");
    visit.Flag(
        "find_rotation", find_rotation,
        "With extrinsics, search for the first camera's rotation if its pose is the identity.");
    visit.Number("time_offset_sigma", time_offset_sigma, 1e-6, 0.1, "s",
                 "Uncertainty of the calibrated time offset.");
    visit.Number("rotation_sigma", rotation_sigma, 1e-6, 0.2, "rad",
                 "Uncertainty of the first camera's calibrated rotation.");
    visit.Number("position_sigma", position_sigma, 1e-6, 0.2, "m",
                 "Uncertainty of the first camera's calibrated position.");
    visit.Number("stereo_rotation_sigma", stereo_rotation_sigma, 1e-6, 0.2, "rad",
                 "Uncertainty of the second camera's rotation, relative to the first.");
    visit.Number("stereo_position_sigma", stereo_position_sigma, 1e-6, 0.2, "m",
                 "Uncertainty of the second camera's position, relative to the first.");
    visit.Number("baseline_sigma", baseline_sigma, 0.0, 0.2, "",
                 "Further uncertainty of the stereo baseline, as a share of its length.");
    visit.Flag("clock_drift", clock_drift, "Estimate how fast the time offset drifts.");
    visit.Number("clock_drift_sigma", clock_drift_sigma, 1e-9, 0.01, "s/s",
                 "Uncertainty of that drift.");
    visit.Flag("stamp_jitter", stamp_jitter,
               "Find out whether uneven image stamps are errors, and mend them.");
    visit.Flag("rolling_shutter", rolling_shutter, "Estimate the shutter's readout time.");
    visit.Number("readout_sigma", readout_sigma, 1e-6, 0.1, "s",
                 "Uncertainty of a readout time that is not given; one that is has a tenth of it.");
    visit.Flag("intrinsics", intrinsics,
               "Estimate each camera's focal length, centre and distortion.");
    visit.Number("focal_sigma", focal_sigma, 1e-6, 0.1, "",
                 "Relative uncertainty of the calibrated focal length.");
    visit.Number("centre_sigma", centre_sigma, 1e-6, 0.1, "",
                 "Uncertainty of the centre, as a share of half the image's diagonal.");
    visit.Number(
        "distortion_sigma", distortion_sigma, 1e-6, 0.1, "",
        "How far the error of a distortion coefficient moves a corner, as the same share.");
    visit.Flag("imu_scale", imu_scale, "Estimate the scale and alignment of the IMU's axes.");
    visit.Number("imu_scale_sigma", imu_scale_sigma, 1e-6, 0.1, "",
                 "Uncertainty of an axis's scale.");
    visit.Number("imu_alignment_sigma", imu_alignment_sigma, 1e-6, 0.1, "rad",
                 "Uncertainty of an axis's direction.");
    visit.Flag("imu_noise", imu_noise,
               "Learn the IMU's noise, except where an imu.*_factor is set.");
    visit.Flag("pixel_noise", pixel_noise,
               "Raise vision.pixel_noise where features prove noisier.");
  }
};

enum class Formulation : std::uint8_t { kCondensed, kFull };

struct SolverOptions {
  Formulation formulation = Formulation::kCondensed;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Choice("formulation", formulation, {"condensed", "full"},
                 "Hand Ceres the states with the landmarks eliminated, or every landmark and "
                 "observation. Both reach the same solution; full is plainer and slower.");
  }
};

enum class Linearization : std::uint8_t { kPriorOnly, kFej, kStrictFej };
enum class LandmarkPolicy : std::uint8_t { kMarginalize, kDrop, kKeep };
enum class Gauge : std::uint8_t { kAnchored, kRelative };

struct PriorOptions {
  Linearization linearization = Linearization::kFej;
  LandmarkPolicy landmarks = LandmarkPolicy::kKeep;
  int max_landmarks = 25;
  bool ended_tracks = true;
  PriorForm form = PriorForm::kSchur;
  Gauge gauge = Gauge::kRelative;
  int delay = 0;
  bool recover_factors = false;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Choice("linearization", linearization, {"prior_only", "fej", "strict_fej"},
                 "Fix Jacobians in the prior only, in all factors from a block's entry into the "
                 "prior, or from its first estimate.");
    visit.Choice("landmarks", landmarks, {"marginalize", "drop", "keep"},
                 "A leaving keyframe's landmarks leave with it, lose its observations if still "
                 "tracked, or stay in the prior while tracked.");
    visit.Number("max_landmarks", max_landmarks, 0, 500, "",
                 "Landmarks kept in the prior; the others are marginalized.");
    visit.Flag("ended_tracks", ended_tracks,
               "Marginalize a landmark as soon as its track has ended.");
    visit.Choice("form", form, {"schur", "square_root"},
                 "Schur complement with eigendecomposition, or rank-revealing QR.");
    visit.Choice("gauge", gauge, {"anchored", "relative"},
                 "Hold global position and yaw at the first pose, or at a recent keyframe.");
    visit.Number("delay", delay, 0, 200, "keyframes",
                 "Marginalizations that can be undone, to rebuild the prior when scale, gravity or "
                 "biases have moved.");
    visit.Flag("recover_factors", recover_factors,
               "Turn leaving keyframes into relative-pose and roll-pitch factors: pose_graph.g2o.");
  }
};

struct DiagnosticsOptions {
  bool spectrum = false;
  int export_marginalization = -1;
  int history = 0;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("spectrum", spectrum, "Add the prior's spectrum and gauge leak to priors.csv.");
    visit.Number("export_marginalization", export_marginalization, -1, 1000000000, "",
                 "Export the linear system before and after this marginalization; -1 for none.");
    visit.Number("history", history, 0, 2000, "keyframes",
                 "Marginalizations kept for an audit to undo, where prior.delay is 0.");
  }
};

struct MapOptions {
  bool enabled = false;
  bool refine = true;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("enabled", enabled, "Remember places and close loops: global.tum and map.marvio.");
    visit.Flag("refine", refine,
               "With a map, keep all measurements for a last bundle adjustment: refined.tum.");
  }
};

// A point of the rig, along the IMU's axes.
struct LeverArm {
  double x = 0;
  double y = 0;
  double z = 0;

  [[nodiscard]] Eigen::Vector3d vector() const { return {x, y, z}; }

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("x", x, -100.0, 100.0, "m", "From the IMU, along its x axis.");
    visit.Number("y", y, -100.0, 100.0, "m", "Along its y axis.");
    visit.Number("z", z, -100.0, 100.0, "m", "Along its z axis.");
  }
};

struct GnssOptions {
  bool use = true;
  LeverArm antenna;
  double sigma = 2.5;
  double max_rejection = 30;

  [[nodiscard]] Eigen::Matrix3d UnstatedCovariance() const {
    return (sigma * sigma * Eigen::Vector3d(1, 1, 4)).asDiagonal();
  }

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("use", use, "Use position fixes where there are any: geo.tum and geo.csv.");
    visit.Group("antenna", antenna);
    visit.Number("sigma", sigma, 1e-4, 1000.0, "m",
                 "Of a recorded fix that states none, along east and north; twice that along up.");
    visit.Number("max_rejection", max_rejection, 1.0, 1e6, "s",
                 "Fixes that contradict the odometry for this long are believed after all.");
  }
};

struct WheelOptions {
  bool use = true;
  bool no_sideslip = false;
  double scale_sigma = 0.015;
  double speed_noise = 0.01;
  double sideslip = 0.03;
  LeverArm axle;
  double axle_sigma = 1;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("use", use, "Use wheel speeds where there are any.");
    visit.Flag("no_sideslip", no_sideslip,
               "Even without wheel speeds, take the rig to roll and not to slide sideways.");
    visit.Number("scale_sigma", scale_sigma, 1e-5, 0.3, "",
                 "Relative uncertainty of the wheels' size.");
    visit.Number("speed_noise", speed_noise, 1e-4, 10.0, "m/s/sqrt(Hz)",
                 "Noise density of the speed, and of the axle's motion across its way.");
    visit.Number("sideslip", sideslip, 0.0, 100.0, "rad",
                 "How far the axle's motion strays from straight ahead; 10 for mecanum wheels.");
    visit.Group("axle", axle);
    visit.Number("axle_sigma", axle_sigma, 1e-4, 10.0, "m",
                 "Uncertainty of wheels.axle, the middle of the axle that does not steer.");
  }
};

struct OdometryOptions {
  TrackerOptions tracker;
  ImuOptions imu;
  VisionOptions vision;
  KeyframeOptions keyframes;
  WindowOptions window;
  PriorOptions prior;
  StartOptions start;
  RestOptions rest;
  OnlineCalibrationOptions online_calibration;
  DiagnosticsOptions diagnostics;
  SolverOptions solver;
  MapOptions map;
  GnssOptions gnss;
  WheelOptions wheels;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Group("tracker", tracker);
    visit.Group("imu", imu);
    visit.Group("vision", vision);
    visit.Group("keyframes", keyframes);
    visit.Group("window", window);
    visit.Group("solver", solver);
    visit.Group("prior", prior);
    visit.Group("start", start);
    visit.Group("rest", rest);
    visit.Group("online_calibration", online_calibration);
    visit.Group("map", map);
    visit.Group("gnss", gnss);
    visit.Group("wheels", wheels);
    visit.Group("diagnostics", diagnostics);
  }
};

// Throws std::invalid_argument if an option is out of range or options contradict each other.
void CheckOptions(const OdometryOptions& options);

}  // namespace marvio
