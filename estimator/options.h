#pragma once

#include <cstdint>

#include "marvio/factors/imu_types.h"
#include "marvio/frontend/tracker_options.h"

namespace marvio {

// Each options struct names its members once, in Describe(), for the range check, the YAML loader
// and the manual. A visitor has four members:
//   Number(name, int or double member, min, max, unit, help)
//   Flag(name, bool member, help)
//   Choice(name, enum member, std::initializer_list<const char*> names in enum order, help)
//   Group(name, options struct)

// A data sheet or an Allan plot describes a sensor at rest. In motion, vibration and scale errors
// add to its noise.
struct ImuOptions {
  double gravity = 9.81;
  double gyro_noise_factor = 2;
  double accel_noise_factor = 6;
  double gyro_walk_factor = 2;
  double accel_walk_factor = 1;

  // The noise that the estimator assumes.
  [[nodiscard]] ImuNoise InMotion(const ImuNoise& at_rest) const {
    return {at_rest.gyro_density * gyro_noise_factor, at_rest.accel_density * accel_noise_factor,
            at_rest.gyro_random_walk * gyro_walk_factor,
            at_rest.accel_random_walk * accel_walk_factor};
  }

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("gravity", gravity, 1.0, 30.0, "m/s^2", "Magnitude of gravity.");
    visit.Number("gyro_noise_factor", gyro_noise_factor, 0.01, 1000.0, "",
                 "Multiplies the calibration's gyroscope noise density.");
    visit.Number("accel_noise_factor", accel_noise_factor, 0.01, 1000.0, "",
                 "Multiplies the calibration's accelerometer noise density.");
    visit.Number("gyro_walk_factor", gyro_walk_factor, 0.01, 1000.0, "",
                 "Multiplies the calibration's gyroscope bias random walk.");
    visit.Number("accel_walk_factor", accel_walk_factor, 0.01, 1000.0, "",
                 "Multiplies the calibration's accelerometer bias random walk.");
  }
};

struct VisionOptions {
  double pixel_noise = 0.5;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("pixel_noise", pixel_noise, 0.01, 10.0, "px",
                 "Standard deviation of a typical feature's position.");
  }
};

struct WindowOptions {
  int size = 10;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("size", size, 3, 100, "keyframes", "Keyframes kept in the window.");
  }
};

struct KeyframeOptions {
  double parallax = 10;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("parallax", parallax, 0.0, 200.0, "px",
                 "Feature motion, less rotation, that makes a keyframe.");
  }
};

struct OnlineCalibrationOptions {
  bool time_offset = true;
  bool extrinsics = true;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("time_offset", time_offset, "Estimate the camera-IMU time offset.");
    visit.Flag("extrinsics", extrinsics, "Estimate each camera's pose on the IMU.");
  }
};

enum class Linearization : std::uint8_t { kPriorOnly, kFej, kStrictFej };

struct PriorOptions {
  Linearization linearization = Linearization::kFej;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Choice("linearization", linearization, {"prior_only", "fej", "strict_fej"},
                 "Where Jacobians are taken.");
  }
};

struct DiagnosticsOptions {
  bool spectrum = false;
  int export_marginalization = -1;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("spectrum", spectrum, "Add the prior's spectrum and gauge leak to priors.csv.");
    visit.Number("export_marginalization", export_marginalization, -1, 1000000000, "",
                 "Export the linear system before and after this marginalization; -1 for none.");
  }
};

struct OdometryOptions {
  TrackerOptions tracker;
  ImuOptions imu;
  VisionOptions vision;
  KeyframeOptions keyframes;
  WindowOptions window;
  PriorOptions prior;
  OnlineCalibrationOptions online_calibration;
  DiagnosticsOptions diagnostics;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Group("tracker", tracker);
    visit.Group("imu", imu);
    visit.Group("vision", vision);
    visit.Group("keyframes", keyframes);
    visit.Group("window", window);
    visit.Group("prior", prior);
    visit.Group("online_calibration", online_calibration);
    visit.Group("diagnostics", diagnostics);
  }
};

// Throws std::invalid_argument if an option is out of range or options contradict each other.
void CheckOptions(const OdometryOptions& options);

}  // namespace marvio
