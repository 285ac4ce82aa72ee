#pragma once

#include "marvio/estimator/calibration/residual_statistics.h"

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

  // Takes the IMU to have become several times as noisy. False if its noise is fixed, or is already
  // as high as a working sensor's can be.
  bool Leap();

 private:
  // One variance, as a mean over the last seconds.
  struct RunningVariance {
    // `degrees` is how many independent samples `variance` is worth.
    void Add(double variance, double degrees, double seconds);

    // Adds what `residuals` say of a sensor whose density was taken to be `assumed`. Returns
    // whether the noise has plainly changed, as when motors start; the past then counts no more.
    bool Learn(const ImuResiduals& residuals, double assumed, double lowest);

    double value = 0;
    double degrees_held = 0;
  };

  [[nodiscard]] bool IsDue(const Window& window) const;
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
