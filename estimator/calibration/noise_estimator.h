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

  // Before the solve of a keyframe, with the steps since the one before. How rough they are tells
  // at once of a smooth ride, or of motors that start.
  void Watch(std::span<const ImuStep> steps);

  // After the solve of a keyframe, whose information `marginals` holds, and before its outliers are
  // removed. `outlier_share` is the tracks' usual one.
  void Update(const Window& window, const Marginals& marginals, double outlier_share);

  // The images have shown the IMU to be as wrong over one interval as a noise of `error` would make
  // it. Once is a fault. Twice in a short time it is the noise, which the residuals cannot show as
  // long as the solve follows the IMU and the robust loss gives the features up.
  void NoteFault(const ImuNoise& error, Nanoseconds stamp);

  // Takes the IMU to have become several times as noisy. False if its noise cannot rise.
  bool Leap();

 private:
  // One variance, as a mean over the last seconds.
  struct RunningVariance {
    // `degrees` is how many independent samples `variance` is worth.
    void Add(double variance, double degrees, double seconds);

    // Adds what `residuals` say of a sensor whose density was taken to be `assumed`. Returns
    // whether the noise has plainly risen, as when motors start; the past then counts no more.
    bool Learn(const ImuResiduals& residuals, double assumed, double lowest);

    // `usual` is the density to assume of a sensor that shakes.
    void Watch(double new_scatter, double usual);

    double scatter = 0;  // of the IMU's samples, as a density; zero until it has been measured
    double calmest_scatter = 0;  // since it last raised the value
    double value = 0;
    double degrees_held = 0;
  };

  [[nodiscard]] bool IsDue(const Window& window) const;
  void LearnPersistence(const PixelScatter& scatter, double seconds);
  void RaiseTowards(double gyro_density, double accel_density);
  void Publish();

  ImuNoise given_;
  ImuNoise usual_;
  ImuOptions imu_options_;
  double least_pixel_noise_;
  bool learns_gyro_;
  bool learns_accel_;
  bool learns_pixels_;
  RunningVariance gyro_;
  RunningVariance accel_;
  RunningVariance pixel_;
  SensorNoise noise_;
  double step_variance_ = 0;  // the mean of PixelScatter's
  double seconds_seen_ = 0;
  double outlier_share_ = 0;
  std::optional<Nanoseconds> last_update_;
  std::optional<std::pair<Nanoseconds, ImuNoise>> last_fault_;
  int steady_updates_ = 0;  // since the noise last changed by much
};

}  // namespace marvio
