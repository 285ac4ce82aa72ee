#include "marvio/tools/checks/gyro_agreement.h"

#include <fmt/core.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr double kOneDegree = std::numbers::pi / 180;
// Online calibration mends anything within these two.
constexpr double kAngleLimit = 10 * kOneDegree;
constexpr double kLagLimit = 0.05;  // s
constexpr int kFewestTurns = 8;
constexpr double kLeastResidual = 0.003;  // rad/s
// A turn of zero with this weight says that the bias is small, so that a steady turn counts too.
constexpr double kBiasPriorWeight = 0.01;

struct RatePair {
  Eigen::Vector3d gyro;
  Eigen::Vector3d image;
  double weight = 1;
};

struct RateFit {
  Eigen::Matrix3d rotation;
  Eigen::Matrix3d scatter;  // of the gyroscope's rates
  double total_weight = 0;
  double residual = 0;
};

// One round of reweighted least squares. `prior` settles axes that the motion leaves open.
RateFit FitAndReweight(std::vector<RatePair>& pairs, const Eigen::Matrix3d& prior) {
  RatePair mean{Eigen::Vector3d::Zero(), Eigen::Vector3d::Zero(), kBiasPriorWeight};
  Eigen::Matrix3d correlation = 1e-5 * prior;
  Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
  for (const auto& [gyro, image, weight] : pairs) {
    mean = {mean.gyro + weight * gyro, mean.image + weight * image, mean.weight + weight};
    correlation += weight * gyro * image.transpose();
    scatter += weight * gyro * gyro.transpose();
  }
  RateFit fit{ClosestRotation(correlation - mean.gyro * mean.image.transpose() / mean.weight),
              scatter - mean.gyro * mean.gyro.transpose() / mean.weight, mean.weight};
  const Eigen::Vector3d bias = (mean.gyro - fit.rotation * mean.image) / mean.weight;
  std::vector<double> errors;
  errors.reserve(pairs.size());
  for (const RatePair& pair : pairs) {
    errors.push_back((pair.gyro - fit.rotation * pair.image - bias).norm());
  }
  const double outlier = 3 * std::max(Median(errors), kLeastResidual);
  double squares = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i].weight = 1 / (1 + std::pow(errors[i] / outlier, 2));
    squares += pairs[i].weight * errors[i] * errors[i];
  }
  fit.residual = std::max(std::sqrt(squares / static_cast<double>(pairs.size())), kLeastResidual);
  return fit;
}

RateFit FitRates(std::vector<RatePair> pairs, const Eigen::Matrix3d& prior) {
  FitAndReweight(pairs, prior);
  FitAndReweight(pairs, prior);
  return FitAndReweight(pairs, prior);
}

}  // namespace

std::optional<std::string> GyroAgreement::Fault() const {
  if (turns < kFewestTurns) return std::nullopt;
  if (gyro_is_far_faster) {
    return "the gyroscope turns many times faster than the images: its rates seem to be in "
           "degrees a second; their unit must be rad/s";
  }
  if (std::abs(lag) > kLagLimit) {
    return fmt::format(
        "the gyroscope matches the images only {:+.3f} s later: their stamps are on different "
        "clocks; add that to the images' stamps, or to timeshift_cam_imu",
        lag);
  }
  if (mirror_fits) {
    return "the gyroscope matches the images only in a mirror: one axis has the wrong sign, or two "
           "are swapped";
  }
  if (residual < 0.3 * motion && angle - 3 * angle_sigma > kAngleLimit) {
    return fmt::format(
        "the gyroscope and the images show that cam{}'s extrinsic rotation is {:.0f} degrees out; "
        "{}",
        camera, angle / kOneDegree,
        inverse_fits ? "its inverse fits, so the file gives the transform the wrong way round"
                     : "check the IMU's axes and that the calibration is this rig's");
  }
  if (turns >= 4 * kFewestTurns && motion > 0.1 && residual > 0.6 * motion) {
    return "no extrinsic rotation or clock offset makes the gyroscope match the images; check the "
           "gyroscope's unit and the signs of its axes, and that both are from one recording";
  }
  return std::nullopt;
}

bool GyroAgreement::Suspect() const {
  return Fault() || (turns >= 2 * kFewestTurns && motion > 0.1 && residual > 0.4 * motion);
}

bool GyroAgreement::Confirmed() const {
  return turns >= 2 * kFewestTurns && residual < 0.2 * motion && std::abs(lag) <= kLagLimit &&
         !mirror_fits && angle + 3 * weakest_sigma < kAngleLimit;
}

GyroComparison::GyroComparison(std::span<const ImuSample> imu, const Calibration& calibration,
                               int camera)
    : imu_(imu),
      integral_(imu.size(), Eigen::Vector3d::Zero()),
      camera_(camera),
      calibrated_(calibration.cameras[camera].imu_from_camera.linear()),
      time_offset_(calibration.time_offset) {
  for (std::size_t i = 1; i < imu.size(); ++i) {
    integral_[i] = integral_[i - 1] + 0.5 * ToSeconds(imu[i].stamp - imu[i - 1].stamp) *
                                          (imu[i].gyro + imu[i - 1].gyro);
  }
}

Eigen::Vector3d GyroComparison::IntegralAt(Nanoseconds stamp) const {
  const auto next = std::partition_point(imu_.begin(), imu_.end() - 1,
                                         [&](const ImuSample& each) { return each.stamp < stamp; });
  return integral_[next - imu_.begin()] + ToSeconds(stamp - next->stamp) * next->gyro;
}

// Over so short a time the order of the rotations does not matter, and rates in the wrong unit do
// not wrap around.
Eigen::Vector3d GyroComparison::MeanRate(Nanoseconds begin, Nanoseconds end, double lag) const {
  const Nanoseconds shift = ToNanoseconds(time_offset_ + lag);
  return (IntegralAt(end + shift) - IntegralAt(begin + shift)) / ToSeconds(end - begin);
}

Eigen::Vector3d GyroComparison::ExpectedRate(Nanoseconds begin, Nanoseconds end) const {
  return calibrated_.transpose() * MeanRate(begin, end, 0);
}

GyroAgreement GyroComparison::FitAt(std::span<const ImageTurn> turns, double lag) const {
  std::vector<RatePair> pairs;
  pairs.reserve(turns.size());
  for (const ImageTurn& turn : turns) {
    pairs.push_back({MeanRate(turn.begin, turn.end, lag), turn.rate});
  }
  const RateFit fit = FitRates(pairs, calibrated_);

  GyroAgreement result{camera_,
                       static_cast<int>(turns.size()),
                       lag,
                       fit.rotation,
                       std::sqrt(fit.scatter.trace() / fit.total_weight),
                       fit.residual};
  // Only rates across an axis reveal a rotation about it.
  const Eigen::Matrix3d information =
      (fit.scatter.trace() + 1e-12) * Eigen::Matrix3d::Identity() - fit.scatter;
  const Eigen::Vector3d error = Log(Eigen::Quaterniond(fit.rotation * calibrated_.transpose()));
  const Eigen::Vector3d axis = error.normalized();
  result.angle = error.norm();
  const double sigma = fit.residual / std::sqrt(2.0);  // of one axis, and on the safe side
  result.angle_sigma = sigma * std::sqrt(axis.dot(information.inverse() * axis));
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> spectrum;
  spectrum.computeDirect(information, Eigen::EigenvaluesOnly);
  result.weakest_sigma = sigma / std::sqrt(std::max(spectrum.eigenvalues()[0], 1e-12));
  result.inverse_fits = Log(Eigen::Quaterniond(fit.rotation * calibrated_)).norm() <
                        std::min(kAngleLimit + 3 * result.weakest_sigma, result.angle / 2);
  const auto far_faster = std::count_if(pairs.begin(), pairs.end(), [](const RatePair& pair) {
    return pair.gyro.norm() > 10 * pair.image.norm() + 0.3;
  });
  result.gyro_is_far_faster = 4 * far_faster > 3 * result.turns;
  if (fit.residual > 0.1 * result.motion && result.turns >= 2 * kFewestTurns) {
    for (RatePair& pair : pairs) pair.gyro = -pair.gyro;
    result.mirror_fits = FitRates(pairs, calibrated_).residual < 0.33 * fit.residual;
  }
  return result;
}

GyroAgreement GyroComparison::SearchLag(std::span<const ImageTurn> turns, double centre,
                                        double reach, double step) const {
  GyroAgreement best = FitAt(turns, centre);
  const int steps = static_cast<int>(std::round(reach / step));
  for (int i = -steps; i <= steps; ++i) {
    const GyroAgreement fit = FitAt(turns, centre + i * step);
    if (fit.residual < best.residual) best = fit;
  }
  return best;
}

GyroAgreement GyroComparison::Compare(std::span<const ImageTurn> turns) const {
  const GyroAgreement near = SearchLag(turns, 0, 0.04, 0.02);
  const bool is_settled = std::abs(near.lag) < 0.03 && near.Confirmed();
  if (is_settled || near.gyro_is_far_faster || near.motion < 0.03) {
    return SearchLag(turns, near.lag, 0.008, 0.004);
  }
  // A lag can pass for a rotation. Only a suspicion is worth a search over minutes.
  const std::span<const ImageTurn> sample = turns.first(std::min<std::size_t>(turns.size(), 50));
  const double coarse = SearchLag(sample, 0, near.Suspect() ? 60 : 0.3, 0.03).lag;
  const GyroAgreement far = SearchLag(turns, coarse, 0.024, 0.004);
  const bool is_clearly_better =
      far.residual < 0.4 * near.residual && far.residual < 0.2 * far.motion;
  return is_clearly_better ? far : SearchLag(turns, near.lag, 0.008, 0.004);
}

}  // namespace marvio
