#include "marvio/estimator/calibration/noise_estimator.h"

#include <glog/logging.h>

#include <utility>

#include "marvio/estimator/window/window_factors.h"

namespace marvio {
namespace {

// Densities in rad/s/sqrt(Hz) and m/s^2/sqrt(Hz). Learning starts no higher than a shaking MEMS
// sensor's, whatever a cautious file says, and rest is no reason to expect better of the motion.
constexpr double kShakingGyro = 5e-4;
constexpr double kShakingAccel = 2e-2;
// Below a good MEMS sensor's noise, a camera cannot tell what the IMU's is.
constexpr double kQuietGyro = 5e-5;
constexpr double kQuietAccel = 5e-4;

// Beyond these it is no longer noise but a fault, which a wide noise would only hide.
constexpr double kLoudestGyro = 2e-2;
constexpr double kLoudestAccel = 0.5;
constexpr double kLoudestPixels = 3;  // times vision.pixel_noise

// What is assumed of a tracker until it has been measured.
constexpr double kUsualPersistence = 0.3;
constexpr double kUsualDrift = 0.1;

constexpr double kMemory = 8;           // s
constexpr double kStartingDegrees = 4;  // what the value before counts for
constexpr double kPixelHaste = 3;  // times less for the features, whose light can change at once
constexpr double kSteadyInterval = 0.9;  // s between updates, once nothing changes
constexpr int kUpdatesUntilSteady = 6;
// For so long the window is mostly of the quiet time before a leap, and must not lower the noise.
constexpr int kUpdatesAfterLeap = 8;
// The chi-square of one IMU interval that calls for an update at once.
constexpr double kSurprise = 25;
// Changes under this share are not worth integrating the IMU again.
constexpr double kSmallestChange = 0.1;

}  // namespace

void NoiseEstimator::RunningVariance::Add(double variance, double degrees, double seconds) {
  constexpr double kDeepestDrop = 0.5;
  degrees_held = degrees_held * std::exp(-seconds / kMemory) + degrees;
  value = std::max(kDeepestDrop * value,
                   value + (variance - value) * degrees / (degrees_held + kStartingDegrees));
}

void NoiseEstimator::RunningVariance::Watch(double new_scatter, double usual) {
  constexpr double kMargin = 2;  // for the errors that are smooth
  constexpr double kLeap = 2.5;
  constexpr double kSwell = 1.6;
  constexpr double kRate = 0.25;
  const bool is_first = scatter == 0;
  scatter = new_scatter > kLeap * scatter ? new_scatter : std::lerp(scatter, new_scatter, kRate);
  // Once the motors have stopped, what was learned with them counts no more.
  if (kLeap * new_scatter < scatter) degrees_held = 0;
  calmest_scatter = std::min(calmest_scatter, scatter);
  if (scatter <= kSwell * calmest_scatter) return;
  calmest_scatter = scatter;
  const double expected = std::clamp(usual, scatter, (is_first ? kMargin : 1) * scatter);
  if (!is_first && expected * expected < value) return;
  value = expected * expected;
  degrees_held = 0;
}

bool NoiseEstimator::RunningVariance::Learn(const ImuResiduals& residuals, double assumed,
                                            double lowest) {
  // Chance alone seldom crosses this bound.
  constexpr double kRiseFactor = 2.5;
  constexpr double kRiseMargin = 15;
  constexpr double kLargestJump = 16;
  if (!residuals.IsValid()) return false;
  const bool rose = residuals.chi_square > kRiseFactor * residuals.redundancy + kRiseMargin;
  const double before = value;
  if (rose) {
    // Far from the truth the ratio is rough, so this stops short of it.
    value = assumed * assumed * std::min(residuals.chi_square / residuals.redundancy, kLargestJump);
    degrees_held = residuals.degrees;
  } else {
    Add(assumed * assumed * residuals.VarianceRatio(),
        residuals.degrees * residuals.new_seconds / residuals.span, residuals.new_seconds);
  }
  value = std::max(value, lowest * lowest);
  return rose && std::log(value / before) > 0.5;
}

NoiseEstimator::NoiseEstimator(const ImuNoise& given, const OdometryOptions& options)
    : given_(given),
      imu_options_(options.imu),
      least_pixel_noise_(options.vision.pixel_noise),
      learns_gyro_(options.online_calibration.imu_noise && options.imu.gyro_noise_factor == 0),
      learns_accel_(options.online_calibration.imu_noise && options.imu.accel_noise_factor == 0),
      learns_pixels_(options.online_calibration.pixel_noise),
      noise_{options.imu.InMotion(given), options.vision.pixel_noise} {
  const ImuNoise& imu = noise_.imu;
  gyro_.value =
      std::pow(learns_gyro_ ? std::min(imu.gyro_density, kShakingGyro) : imu.gyro_density, 2);
  accel_.value =
      std::pow(learns_accel_ ? std::min(imu.accel_density, kShakingAccel) : imu.accel_density, 2);
  pixel_.value = noise_.pixel * noise_.pixel;
  Publish();
  usual_ = noise_.imu;
  if (learns_pixels_) {
    noise_.persistence = kUsualPersistence;
    noise_.drift = kUsualDrift;
  }
}

void NoiseEstimator::Watch(std::span<const ImuStep> steps) {
  const std::optional<double> gyro = MeasureSampleScatter(steps, &ImuStep::gyro);
  const std::optional<double> accel = MeasureSampleScatter(steps, &ImuStep::accel);
  if (!gyro || !accel) return;
  if (learns_gyro_) gyro_.Watch(std::max(*gyro, kQuietGyro), usual_.gyro_density);
  if (learns_accel_) accel_.Watch(std::max(*accel, kQuietAccel), usual_.accel_density);
  Publish();
}

bool NoiseEstimator::IsDue(const Window& window) const {
  if (!learns_gyro_ && !learns_accel_ && !learns_pixels_) return false;
  if (!last_update_ || steady_updates_ < kUpdatesUntilSteady) return true;
  const Factor newest = ImuMeasurement(window, window.frames().size() - 1).factor;
  return ToSeconds(window.frames().back().stamp - *last_update_) > kSteadyInterval ||
         2 * CostOf({&newest, 1}, window.Lookup()) > kSurprise;
}

void NoiseEstimator::Update(const Window& window, const Marginals& marginals,
                            double outlier_share) {
  if (!IsDue(window)) return;
  const std::optional<PixelScatter> scatter = MeasurePixelScatter(window);
  if (!scatter) return;
  const Nanoseconds now = window.frames().back().stamp;
  const double seconds = last_update_ ? ToSeconds(now - *last_update_) : window.Span();
  last_update_ = now;
  if (learns_pixels_) {
    pixel_.Add(scatter->LongRunVariance() * noise_.pixel * noise_.pixel,
               scatter->degrees * std::min(1.0, seconds / window.Span()), kPixelHaste * seconds);
    LearnPersistence(*scatter, seconds);
    outlier_share_ = outlier_share;
  }

  std::array<ImuResiduals, 2> residuals = MeasureImuResiduals(window, marginals);
  // The robust loss weighs a typical feature down, as if its noise were assumed larger.
  const double variance = std::min(1.0, scatter->Variance());
  const double weight = Weigh(window.vision_loss().get(), 2 * variance).weight;
  for (ImuResiduals& sensor : residuals) {
    sensor.camera_ratio = variance * weight * weight;
    sensor.new_seconds = std::min(seconds, sensor.span);
  }
  const bool at_rest = std::ranges::any_of(window.frames(), &Frame::at_rest);
  // No sensor is quieter than both its file and its samples say, and no vibration cancels whole.
  constexpr double kLeastOfScatter = 0.3;
  const auto lowest = [&](const RunningVariance& sensor, double assumed, double given,
                          double shaking, double quiet) {
    if (steady_updates_ < 0) return assumed;
    return std::max(at_rest ? std::min(assumed, std::max(shaking, sensor.scatter)) : quiet,
                    std::clamp(given, kLeastOfScatter * sensor.scatter, sensor.scatter));
  };
  const double gyro = noise_.imu.gyro_density;
  const double accel = noise_.imu.accel_density;
  const bool gyro_changed = learns_gyro_ && gyro_.Learn(residuals[0], gyro,
                                                        lowest(gyro_, gyro, given_.gyro_density,
                                                               kShakingGyro, kQuietGyro));
  const bool accel_changed =
      learns_accel_ &&
      accel_.Learn(residuals[1], accel,
                   lowest(accel_, accel, given_.accel_density, kShakingAccel, kQuietAccel));
  steady_updates_ =
      gyro_changed || accel_changed ? std::min(steady_updates_, 0) : steady_updates_ + 1;
  Publish();
  VLOG(1) << "noise: gyroscope " << noise_.imu.gyro_density << ", accelerometer "
          << noise_.imu.accel_density << ", pixels " << noise_.pixel << ", persistence "
          << noise_.persistence;
}

// Means over all the time so far, and later over the last part of it. The short tracks of a young
// window show the errors' size at once but hide their correlation, so that starts from the usual.
void NoiseEstimator::LearnPersistence(const PixelScatter& scatter, double seconds) {
  constexpr double kLongestMemory = 15;  // s
  constexpr double kWeightOfUsual = 2;   // s
  seconds_seen_ += seconds;
  const auto rate = [&](double before) {
    return std::min(1.0, seconds / std::min(before + seconds_seen_, kLongestMemory));
  };
  constexpr double kBelowZero = -0.15;  // lets independent errors reach zero, not only approach it
  const double correlation = scatter.seems_independent ? kBelowZero : scatter.correlation;
  noise_.persistence =
      std::max(0.0, std::lerp(noise_.persistence, correlation, rate(kWeightOfUsual)));
  step_variance_ = std::lerp(step_variance_, scatter.step_variance, rate(0));
  noise_.drift = noise_.persistence * step_variance_ / (1 - noise_.persistence);
}

void NoiseEstimator::NoteFault(const ImuNoise& error, Nanoseconds stamp) {
  constexpr Nanoseconds kShortTime = ToNanoseconds(1);
  const auto before = std::exchange(last_fault_, {{stamp, error}});
  if (!before || stamp - before->first > kShortTime) return;
  RaiseTowards(std::min(error.gyro_density, before->second.gyro_density),
               std::min(error.accel_density, before->second.accel_density));
}

bool NoiseEstimator::Leap() {
  const ImuNoise before = noise_.imu;
  RaiseTowards(kLoudestGyro, kLoudestAccel);
  return noise_.imu != before;
}

void NoiseEstimator::RaiseTowards(double gyro_density, double accel_density) {
  constexpr double kLargestLeap = 4;
  const auto raise = [](RunningVariance& sensor, double density) {
    sensor.value =
        std::clamp(density * density, sensor.value, kLargestLeap * kLargestLeap * sensor.value);
    sensor.degrees_held = 0;
  };
  if (learns_gyro_) raise(gyro_, gyro_density);
  if (learns_accel_) raise(accel_, accel_density);
  steady_updates_ = -kUpdatesAfterLeap;
  Publish();
}

void NoiseEstimator::Publish() {
  const auto follow = [](double variance, double& sigma) {
    if (std::abs(std::sqrt(variance) / sigma - 1) > kSmallestChange) sigma = std::sqrt(variance);
  };
  if (learns_gyro_) gyro_.value = std::min(gyro_.value, kLoudestGyro * kLoudestGyro);
  if (learns_accel_) accel_.value = std::min(accel_.value, kLoudestAccel * kLoudestAccel);
  pixel_.value = std::min(pixel_.value, std::pow(kLoudestPixels * least_pixel_noise_, 2));
  ImuNoise imu = noise_.imu;
  follow(gyro_.value, imu.gyro_density);
  follow(accel_.value, imu.accel_density);
  // A median sees nothing of the tails. A tracker with many outliers also has many errors that stay
  // just short of being one.
  constexpr double kVariancePerOutlierShare = 8;
  follow(std::max(pixel_.value, std::pow(least_pixel_noise_, 2) *
                                    (1 + kVariancePerOutlierShare * outlier_share_)),
         noise_.pixel);
  if (imu == noise_.imu) return;
  // No sensor is quieter in motion than at rest. A file that says so was inflated, as many guides
  // advise, and its random walks with it.
  const double inflation = std::max({1.0, learns_gyro_ ? given_.gyro_density / imu.gyro_density : 1,
                                     learns_accel_ ? given_.accel_density / imu.accel_density : 1});
  const ImuNoise usual = imu_options_.InMotion(given_);
  if (imu_options_.gyro_walk_factor == 0) imu.gyro_random_walk = usual.gyro_random_walk / inflation;
  if (imu_options_.accel_walk_factor == 0) {
    imu.accel_random_walk = usual.accel_random_walk / inflation;
  }
  noise_.imu = imu;
}

}  // namespace marvio
