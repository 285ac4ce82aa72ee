#include "marvio/estimator/calibration/noise_estimator.h"

#include <glog/logging.h>

#include "marvio/estimator/window/camera_poses.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {
double E(const char* n, double d) { const char* v = getenv(n); return v ? atof(v) : d; }

// Densities in rad/s/sqrt(Hz) and m/s^2/sqrt(Hz). Learning starts no higher than a shaking MEMS
// sensor's, whatever a cautious file says, and rest is no reason to expect better of the motion.
constexpr double kShakingGyro = 5e-4;
constexpr double kShakingAccel = 2e-2;
// Below a good MEMS sensor's noise, a camera cannot tell what the IMU's is.
constexpr double kQuietGyro = 5e-5;
constexpr double kQuietAccel = 5e-4;

const double kMemory = E("MEM", 8);         // s
constexpr double kStartingDegrees = 4;  // what the value before counts for
constexpr double kSteadyInterval = 0.55;  // s between updates, once nothing changes
constexpr int kUpdatesUntilSteady = 6;
// The chi-square of one IMU interval that calls for an update at once.
constexpr double kSurprise = 25;
// Changes under this share are not worth integrating the IMU again.
constexpr double kSmallestChange = 0.1;

// The features' errors, in sigmas.
struct PixelScatter {
  double step_variance = 0;  // half that of an error's change from one observation to the next
  double correlation = 0;    // between those two errors
  double degrees = 0;

  [[nodiscard]] double Variance() const { return step_variance / (1 - correlation); }

  // Errors that last along a track do not average out. White noise must be this large to do as
  // much harm.
  [[nodiscard]] double LongRunVariance() const {
    return Variance() * (1 + correlation) / (1 - correlation);
  }
};

// From the first camera that sees each landmark. The scatter is judged by the errors' changes, and
// the correlation is bounded. Otherwise tracks that slide off their point would widen the outlier
// test that is there to end them.
std::optional<PixelScatter> MeasurePixelScatter(const Window& window) {
  constexpr double kMedianChiSquare2 = 1.386;
  constexpr std::size_t kShortestTrack = 4;
  constexpr std::size_t kFewestPairs = 20;
  const double kMostCorrelation = E("MC", 0.6);
  const CameraPoses poses(window);
  std::vector<double> sums;
  std::vector<double> differences;
  for (const auto& [id, landmark] : window.landmarks()) {
    if (landmark.observations.size() < kShortestTrack) continue;
    std::optional<Eigen::Vector2d> before;
    for (const Observation& observation : landmark.observations) {
      if (observation.camera != landmark.observations.front().camera) continue;
      const Eigen::Vector2d error = poses.Error(landmark.Point(), observation);
      if (before) {
        sums.push_back((error + *before).squaredNorm());
        differences.push_back((error - *before).squaredNorm());
      }
      before = error;
    }
  }
  if (sums.size() < kFewestPairs) return std::nullopt;
  const auto degrees = static_cast<double>(sums.size());
  const double sum = Median(std::move(sums));
  const double difference = Median(std::move(differences));
  const double correlation = sum > difference ? (sum - difference) / (sum + difference) : 0;
  return PixelScatter{difference / 2 / kMedianChiSquare2, std::min(correlation, kMostCorrelation), degrees};
}

}  // namespace

// One sensor's whitened residuals r over the window. Their covariance, if all noise were as assumed,
// is Q = I - J P J'.
struct NoiseEstimator::Residuals {
  double chi_square = 0;
  double redundancy = 0;  // the trace of Q
  double degrees = 0;     // that of Q^2: the part of the redundancy that is this sensor's own noise
  double others = 1;      // the other sensors' variance over that assumed
  double share = 1;       // of the window, that no update has seen yet

  // Helmert's estimate of the true variance over the assumed one.
  [[nodiscard]] double Ratio() const {
    return (chi_square - others * (redundancy - degrees)) / std::max(degrees, 1e-9);
  }
};

void NoiseEstimator::RunningVariance::Add(double variance, double degrees, double seconds) {
  constexpr double kDeepestDrop = 0.5;
  degrees_held = degrees_held * std::exp(-seconds / kMemory) + degrees;
  value = std::max(kDeepestDrop * value,
                   value + (variance - value) * degrees / (degrees_held + kStartingDegrees));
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
  gyro_.value = std::pow(learns_gyro_ ? std::min(imu.gyro_density, kShakingGyro) : imu.gyro_density, 2);
  accel_.value = std::pow(learns_accel_ ? std::min(imu.accel_density, kShakingAccel) : imu.accel_density, 2);
  pixel_.value = noise_.pixel * noise_.pixel;
  Publish();
}

bool NoiseEstimator::IsDue(const Window& window) const {
  if (!learns_gyro_ && !learns_accel_ && !learns_pixels_) return false;
  if (!last_update_ || steady_updates_ < kUpdatesUntilSteady) return true;
  const Factor newest = ImuMeasurement(window, window.frames().size() - 1).factor;
  return ToSeconds(window.frames().back().stamp - *last_update_) > kSteadyInterval ||
         2 * CostOf({&newest, 1}, window.Lookup()) > kSurprise;
}

void NoiseEstimator::Update(const Window& window, const Marginals& marginals) {
  constexpr int kMostIntervals = 12;
  if (!IsDue(window)) return;
  const std::optional<PixelScatter> scatter = MeasurePixelScatter(window);
  if (!scatter) return;
  const std::deque<Frame>& frames = window.frames();
  const int intervals = std::min(kMostIntervals, static_cast<int>(frames.size()) - 1);
  const double span = ToSeconds(frames.back().stamp - frames[frames.size() - 1 - intervals].stamp);
  const double seconds = last_update_ ? std::min(span, ToSeconds(frames.back().stamp - *last_update_)) : span;
  last_update_ = frames.back().stamp;

  // The gyroscope's noise shows in the rows of the rotation, and the accelerometer's in those of
  // position and velocity.
  const auto residuals_of = [&](std::initializer_list<int> parts, const std::vector<SquareRoot>& factors) {
    const int size = 3 * static_cast<int>(parts.size() * factors.size());
    Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(marginals.layout().dimension(), size);
    double chi_square = 0;
    for (int column = 0; const SquareRoot& factor : factors) {
      for (const int part : parts) {
        chi_square += factor.residual.segment<3>(part).squaredNorm();
        for (const Layout::Run& run : marginals.layout().SharedWith(factor.layout)) {
          jacobian.block(run.here, column, run.size, 3) = factor.jacobian.block(part, run.there, 3, run.size).transpose();
        }
        column += 3;
      }
    }
    const Eigen::MatrixXd covariance = Eigen::MatrixXd::Identity(size, size) - marginals.CovarianceOf(std::move(jacobian));
    return Residuals{chi_square, covariance.trace(), covariance.squaredNorm(), std::min(1.0, E("KO", 1) * scatter->Variance()), seconds / span};
  };
  std::vector<SquareRoot> factors;
  Linearizer linearizer;
  for (std::size_t i = frames.size() - intervals; i < frames.size(); ++i) {
    factors.push_back(Linearize(ImuMeasurement(window, i).factor, window.Lookup(), linearizer).value());
  }
  const bool at_rest = std::any_of(frames.end() - intervals, frames.end(), [](const Frame& f) { return f.at_rest; });
  bool jumped = false;
  if (learns_gyro_) {
    const double now = noise_.imu.gyro_density;
    Residuals r = residuals_of({kRotation}, factors);
    jumped |= Learn(r, at_rest ? std::min(now, kShakingGyro) : kQuietGyro, seconds, gyro_);
  }
  if (learns_accel_) {
    const double now = noise_.imu.accel_density;
    jumped |= Learn(residuals_of({kPosition, kVelocity}, factors), at_rest ? std::min(now, kShakingAccel) : kQuietAccel, seconds, accel_);
  }
  if (learns_pixels_) {
    pixel_.Add(scatter->LongRunVariance() * noise_.pixel * noise_.pixel, scatter->degrees * seconds / span, E("PM", 3) * seconds);
  }
  steady_updates_ = jumped ? 0 : steady_updates_ + 1;
  Publish();
  VLOG(1) << "noise: age " << frames.back().timing.age << " gyroscope " << noise_.imu.gyro_density << ", accelerometer " << noise_.imu.accel_density << ", pixels " << noise_.pixel << " raw " << std::sqrt(scatter->Variance()) * noise_.pixel << " corr " << scatter->correlation << " jumped " << jumped;
}

// Returns whether the noise has plainly changed, as when motors start. The past then counts no more.
bool NoiseEstimator::Learn(const Residuals& residuals, double lowest, double seconds, RunningVariance& variance) {
  constexpr double kLargestJump = 16;
  const double assumed = std::pow(&variance == &gyro_ ? noise_.imu.gyro_density : noise_.imu.accel_density, 2);
  const double ratio = residuals.Ratio();
  const bool rose = residuals.chi_square > 2.5 * residuals.redundancy + 15;
  const bool fell = ratio < 0.15 && residuals.degrees > 8;
  const double before = variance.value;
  if (rose || fell) {
    variance = {assumed * std::clamp(rose ? residuals.chi_square / residuals.redundancy : 2 * ratio, 1 / kLargestJump, kLargestJump), residuals.degrees};
  } else {
    variance.Add(assumed * ratio, residuals.degrees * residuals.share, seconds);
  }
  variance.value = std::max(variance.value, lowest * lowest);
  return (rose || fell) && std::abs(std::log(variance.value / before)) > 0.5;
}

void NoiseEstimator::Publish() {
  const auto follow = [](double variance, double& sigma) {
    if (std::abs(std::sqrt(variance) / sigma - 1) > kSmallestChange) sigma = std::sqrt(variance);
  };
  ImuNoise imu = noise_.imu;
  follow(gyro_.value * (learns_gyro_ ? E("MG", 1) : 1), imu.gyro_density);
  follow(accel_.value * (learns_accel_ ? E("MA", 1) : 1), imu.accel_density);
  follow(std::max(pixel_.value, least_pixel_noise_ * least_pixel_noise_), noise_.pixel);
  if (imu == noise_.imu) return;
  // No sensor is quieter in motion than at rest. A file that says so was inflated, as many guides
  // advise, and its random walks with it.
  const double inflation = std::max({1.0, learns_gyro_ ? given_.gyro_density / imu.gyro_density : 1,
                                     learns_accel_ ? given_.accel_density / imu.accel_density : 1});
  const ImuNoise usual = imu_options_.InMotion(given_);
  if (imu_options_.gyro_walk_factor == 0) imu.gyro_random_walk = usual.gyro_random_walk / inflation;
  if (imu_options_.accel_walk_factor == 0) imu.accel_random_walk = usual.accel_random_walk / inflation;
  noise_.imu = imu;
}

}  // namespace marvio
