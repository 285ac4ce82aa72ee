#include "marvio/estimator/calibration/residual_statistics.h"

#include "marvio/estimator/window/camera_poses.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// A gap in the samples adds an uncertainty of its own, which says nothing of the sensor's noise.
bool IsBridged(const Preintegration& imu) {
  const double of_sensor = std::pow(imu.noise().gyro_density, 2) * imu.seconds();
  return imu.NoiseCovariance()(kRotation, kRotation) > 2 * of_sensor;
}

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

}  // namespace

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
  const double correlation = sum > difference ? (sum - difference) / (sum + difference) : 0;
  return PixelScatter{difference / 2 / kMedianChiSquare2, std::min(correlation, kMostCorrelation),
                      degrees};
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
