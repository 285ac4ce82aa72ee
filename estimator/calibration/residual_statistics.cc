#include "marvio/estimator/calibration/residual_statistics.h"

#include <utility>

#include "marvio/estimator/window/camera_poses.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// Of the three rows from each of `parts` on, in each factor.
ImuResiduals ResidualsOf(std::initializer_list<int> parts, std::span<const SquareRoot> factors,
                         const Marginals& marginals) {
  const int size = 3 * static_cast<int>(parts.size() * factors.size());
  Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(marginals.layout().dimension(), size);
  double chi_square = 0;
  for (int column = 0; const SquareRoot& factor : factors) {
    const std::vector<Layout::Run> runs = marginals.layout().SharedWith(factor.layout);
    for (const int part : parts) {
      chi_square += factor.residual.segment<3>(part).squaredNorm();
      for (const Layout::Run& run : runs) {
        jacobian.block(run.here, column, run.size, 3) =
            factor.jacobian.block(part, run.there, 3, run.size).transpose();
      }
      column += 3;
    }
  }
  const Eigen::MatrixXd covariance =
      Eigen::MatrixXd::Identity(size, size) - marginals.CovarianceOf(std::move(jacobian));
  return {chi_square, covariance.trace(), covariance.squaredNorm()};
}

// One for each stretch between two samples. Frames cut some in parts, which are joined again.
std::vector<ImuStep> WholeSteps(std::span<const ImuStep> steps) {
  std::vector<ImuStep> whole;
  ImuStep joined;
  for (const ImuStep& step : steps) {
    if (joined.duration + step.duration > step.sample_spacing) joined = {};
    joined.duration += step.duration;
    const double share = ToSeconds(step.duration) / ToSeconds(joined.duration);
    joined.gyro += share * (step.gyro - joined.gyro);
    joined.accel += share * (step.accel - joined.accel);
    joined.sample_spacing = step.sample_spacing;
    if (joined.duration == step.sample_spacing) whole.push_back(std::exchange(joined, {}));
  }
  return whole;
}

// From the third difference of sums over `block` steps, which passes one band of frequencies.
std::optional<double> BandScatter(std::span<const ImuStep> steps,
                                  Eigen::Vector3d ImuStep::* reading, int block) {
  constexpr std::array kTaps = {1, -3, 3, -1};
  constexpr double kMedianChiSquare3 = 2.366;
  constexpr int kFewestBlocks = 8;
  if (std::ssize(steps) < kFewestBlocks * block) return std::nullopt;
  // For white noise. Each step is the mean of two samples, so neighbours share half of theirs.
  const double gain = 20.0 * block - 17.5;
  std::vector<double> squares;
  for (int first = 0; first + 4 * block <= std::ssize(steps); ++first) {
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    for (int i = 0; i < 4 * block; ++i) sum += kTaps[i / block] * (steps[first + i].*reading);
    squares.push_back(sum.squaredNorm() * ToSeconds(steps[first].sample_spacing));
  }
  return std::sqrt(Median(std::move(squares)) / (gain * kMedianChiSquare3));
}

}  // namespace

bool IsBridged(const Preintegration& imu) {
  const double of_sensor = std::pow(imu.noise().gyro_density, 2) * imu.seconds();
  return imu.NoiseCovariance()(kRotation, kRotation) > 2 * of_sensor ||
         std::ranges::any_of(imu.steps(), [](const ImuStep& step) {
           return (step.doubt.gyro + step.doubt.accel > 0).any();
         });
}

// From the first camera that sees each landmark. The scatter is judged by the errors' changes, and
// the correlation is bounded. Otherwise tracks that slide off their point would widen the outlier
// test that is there to end them.
std::optional<PixelScatter> MeasurePixelScatter(const Window& window) {
  constexpr double kMedianChiSquare2 = 1.386;
  constexpr std::size_t kShortestTrack = 4;
  constexpr std::size_t kFewestPairs = 20;
  constexpr double kMostCorrelation = 0.6;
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
  const double correlation = sum > 0 ? (sum - difference) / (sum + difference) : 0;
  return PixelScatter{difference / 2 / kMedianChiSquare2,
                      std::clamp(correlation, 0.0, kMostCorrelation), degrees, correlation <= 0};
}

std::optional<double> MeasureSampleScatter(std::span<const ImuStep> steps,
                                           Eigen::Vector3d ImuStep::* reading) {
  constexpr double kLongestBlock = 0.026;  // s; beyond this the motion itself would show
  const std::vector<ImuStep> whole = WholeSteps(steps);
  if (whole.empty()) return std::nullopt;
  steps = whole;
  const double spacing = ToSeconds(steps[steps.size() / 2].sample_spacing);
  std::optional<double> least = BandScatter(steps, reading, 1);
  for (int block = 2; least && block * spacing < kLongestBlock; block *= 2) {
    least = std::min(*least, BandScatter(steps, reading, block).value_or(*least));
  }
  return least;
}

// The gyroscope's noise shows in the rows of the rotation, and the accelerometer's in those of
// position and velocity.
std::array<ImuResiduals, 2> MeasureImuResiduals(const Window& window, const Marginals& marginals) {
  constexpr std::size_t kMostIntervals = 12;
  std::vector<SquareRoot> factors;
  Linearizer linearizer;
  double span = 0;
  for (std::size_t i = window.frames().size() - 1; i > 0 && factors.size() < kMostIntervals; --i) {
    const Preintegration& imu = *window.frames()[i].imu;
    if (IsBridged(imu)) continue;
    factors.push_back(
        Linearize(ImuMeasurement(window, i).factor, window.Lookup(), linearizer).value());
    span += imu.seconds();
  }
  if (factors.empty()) return {};
  std::array residuals = {ResidualsOf({kRotation}, factors, marginals),
                          ResidualsOf({kPosition, kVelocity}, factors, marginals)};
  for (ImuResiduals& sensor : residuals) sensor.span = span;
  return residuals;
}

}  // namespace marvio
