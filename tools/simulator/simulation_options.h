#pragma once

#include <optional>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/tools/simulator/motion.h"

namespace marvio {

// The stamp of the first frame. It is as large as a real one, to expose any loss of precision.
inline constexpr Nanoseconds kSimulationStart = 1'700'000'000'000'000'000;

// Seconds since the first frame.
constexpr double SimulatedSeconds(Nanoseconds stamp) { return ToSeconds(stamp - kSimulationStart); }

// A time of few features. With none, rendered images are black.
struct FeatureShortage {
  TimeSpan span;
  int max_features = 0;
};

// A rig like EuRoC's: the IMU's x axis points up, and stereo cameras are 11 cm apart. kPinhole
// gives 752x480 images; the other models give 512x512 fisheye images that see past 180 degrees.
Calibration SimulatedCalibration(int cameras = 1, CameraModel model = CameraModel::kPinhole);
// The same pinholes with OpenCV's rational distortion.
Calibration SimulatedRationalCalibration(int cameras = 1);

// Position fixes in the simulation's own world, with independent errors.
struct SimulatedGnss {
  double rate = 0;      // Hz; zero for none
  double noise = 1.5;   // m, along each axis
  double outliers = 0;  // the share that is 20 m off
  TimeSpan outage{};
  Eigen::Vector3d antenna = Eigen::Vector3d::Zero();
};

// The rig's forward speed at the IMU.
struct SimulatedWheels {
  double rate = 0;      // Hz; zero for none
  double scale = 1;     // the true distance over theirs
  double noise = 0.01;  // m/s/sqrt(Hz)
  TimeSpan slip{};      // in which they spin half as fast again
};

struct SimulationOptions {
  std::uint64_t seed = 1;
  double duration = 30;  // s
  MotionKind motion = MotionKind::kFlight;
  Motion custom_motion;  // replaces `motion`, but for its scene

  // The truth: cameras, shutter, clocks, the IMU's intrinsics and the densities that its noise is
  // drawn from. ImuNoise{0, 0, 0, 0} gives a noiseless IMU, and no readout a global shutter.
  Calibration calibration = SimulatedCalibration();
  double frame_rate = 20;  // Hz
  double imu_rate = 200;   // Hz
  double gravity = 9.81;   // m/s^2
  Eigen::Vector3d initial_gyro_bias{0.002, -0.01, 0.02};
  Eigen::Vector3d initial_accel_bias{-0.02, 0.05, 0.03};

  SimulatedGnss gnss;
  SimulatedWheels wheels;

  double scene_scale = 1;  // at 1 the room is 1.5 to 12 m away; 50 makes it distant
  // When a panel that covers a quarter of the image sways in front of the first camera.
  std::optional<TimeSpan> moving_object;
  std::vector<FeatureShortage> shortages;

  // Frames carry either feature observations or images.
  bool render = false;
  int max_features = 150;
  double pixel_noise = 0.5;       // standard deviation of each coordinate, px
  double track_loss = 0.01;       // the chance that a track in view ends at a frame
  double image_noise = 2;         // standard deviation, grey levels
  double exposure_change = 0.25;  // how far brightness swings, as a fraction of itself

  // No noise of any kind, and biases of zero.
  void MakeNoiseless();

  // `custom_motion`, or else the one that `motion` names.
  [[nodiscard]] Motion RigMotion() const;

  // When an image's middle row is exposed, on the IMU's clock.
  [[nodiscard]] Nanoseconds ExposureStamp(Nanoseconds image_stamp) const;

  // `max_features`, or less during a shortage.
  [[nodiscard]] int FeatureLimit(double seconds) const;
};

}  // namespace marvio
