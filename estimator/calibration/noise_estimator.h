#pragma once

#include "marvio/estimator/window/window.h"
#include "marvio/marginalization/marginals.h"

namespace marvio {

// Learns the sensors' noise from what a solved window leaves unexplained.
//
// A solve absorbs a part of each sensor's noise into the states, and passes some of the cameras' on
// to the IMU's residuals. Variance component estimation undoes both, from the covariance of the
// residuals; docs/calibration.md derives it. The result weighs only what is still in the window.
// What the prior holds keeps the weight with which it entered.
class NoiseEstimator {
 public:
  NoiseEstimator(const ImuNoise& given, const OdometryOptions& options);

  [[nodiscard]] const SensorNoise& noise() const { return noise_; }

  // After the solve of a keyframe, whose information `marginals` holds, and before its outliers are
  // removed.
  void Update(const Window& window, const Marginals& marginals);

 private:
  // One variance, as a mean over the last seconds.
  struct RunningVariance {
    // `degrees` is how many independent samples `variance` is worth.
    void Add(double variance, double degrees, double seconds);

    double value = 0;
    double degrees_held = 0;
  };

  struct Residuals;

  [[nodiscard]] bool IsDue(const Window& window) const;
  bool Learn(const Residuals& residuals, double lowest, double seconds, RunningVariance& variance);
  void Publish();

  ImuNoise given_;
  ImuOptions imu_options_;
  double least_pixel_noise_;
  bool learns_gyro_;
  bool learns_accel_;
  bool learns_pixels_;
  RunningVariance gyro_;
  RunningVariance accel_;
  RunningVariance pixel_;
  SensorNoise noise_;
  std::optional<Nanoseconds> last_update_;
  int steady_updates_ = 0;  // since the noise last changed by much
};

}  // namespace marvio
