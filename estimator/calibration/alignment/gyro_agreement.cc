#include "marvio/estimator/calibration/alignment/gyro_agreement.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <utility>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr double kLeastResidual = 0.003;  // rad/s
// A turn of zero with this weight says that the bias is small, so that a steady turn counts too.
constexpr double kBiasPriorWeight = 0.01;

// Lags, in seconds. The step is a fraction of a stretch, so that no minimum lies between two.
constexpr double kLagStep = 0.02;
constexpr double kUsualLagReach = 1.2;
constexpr double kFarthestLagReach = 60;
constexpr std::size_t kTurnsOfALagScan = 50;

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
  Eigen::Vector3d bias = Eigen::Vector3d::Zero();

  [[nodiscard]] double Motion() const { return std::sqrt(scatter.trace() / total_weight); }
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
  fit.bias = (mean.gyro - fit.rotation * mean.image) / mean.weight;
  std::vector<double> errors;
  errors.reserve(pairs.size());
  for (const RatePair& pair : pairs) {
    errors.push_back((pair.gyro - fit.rotation * pair.image - fit.bias).norm());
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

struct LagFit {
  double lag = 0;
  double sigma = HUGE_VAL;
  RateFit rates;
};

// Fits the gyroscope's rates to some turns, at any lag.
class LagSearch {
 public:
  LagSearch(std::span<const ImageTurn> turns, const ImuRecord& imu, const Eigen::Matrix3d& prior)
      : turns_(turns), imu_(imu), prior_(prior) {}

  // Over so short a time the order of the rotations does not matter, and rates in the wrong unit
  // do not wrap around. `stride` thins the turns out.
  [[nodiscard]] std::vector<RatePair> Pairs(double lag, std::size_t stride = 1) const {
    std::vector<RatePair> pairs;
    pairs.reserve(turns_.size());
    for (std::size_t i = 0; i < turns_.size(); i += stride) {
      pairs.push_back({imu_.MeanRate(turns_[i].begin, turns_[i].end, lag), turns_[i].rate});
    }
    return pairs;
  }

  // The best lag of a grid that extends `reach` to either side of zero.
  [[nodiscard]] double Scan(double reach) const {
    constexpr double kStep = 2 * kLagStep;
    const std::size_t stride = 1 + (turns_.size() - 1) / kTurnsOfALagScan;
    const int steps = static_cast<int>(std::round(reach / kStep));
    std::pair<double, double> best = {HUGE_VAL, 0};
    for (int i = -steps; i <= steps; ++i) {
      best = std::min(best, {FitRates(Pairs(i * kStep, stride), prior_).residual, i * kStep});
    }
    return best.second;
  }

  // Walks downhill from `start`. Only a lag that fits better than those on both sides of it is a
  // finding; if the walk comes to none, the result is `start` with an infinite sigma.
  [[nodiscard]] LagFit Descend(double start) const {
    double lag = start;
    double here = Variance(lag);
    double behind = Variance(lag - kLagStep);
    double ahead = Variance(lag + kLagStep);
    const double step = ahead < behind ? kLagStep : -kLagStep;
    if (step < 0) std::swap(ahead, behind);
    while (ahead < here && std::abs(lag - start) < kUsualLagReach) {
      lag += step;
      behind = std::exchange(here, ahead);
      ahead = Variance(lag + step);
    }
    const double curvature = ahead + behind - 2 * here;
    if (ahead < here || curvature <= 0) return {start, HUGE_VAL, FitRates(Pairs(start), prior_)};

    lag += step * (behind - ahead) / (2 * curvature);  // the vertex of the parabola
    const RateFit rates = FitRates(Pairs(lag), prior_);
    // Each turn counts as one measurement and not three, which is on the safe side.
    const double information = static_cast<double>(turns_.size()) * curvature / 2;
    return {lag, kLagStep * rates.residual / std::sqrt(information), rates};
  }

 private:
  [[nodiscard]] double Variance(double lag) const {
    return std::pow(FitRates(Pairs(lag), prior_).residual, 2);
  }

  std::span<const ImageTurn> turns_;
  const ImuRecord& imu_;
  const Eigen::Matrix3d& prior_;
};

void DescribeRotation(const RateFit& fit, const Eigen::Matrix3d& calibrated,
                      GyroAgreement& result) {
  // Only rates across an axis reveal a rotation about it.
  const Eigen::Matrix3d information =
      (fit.scatter.trace() + 1e-12) * Eigen::Matrix3d::Identity() - fit.scatter;
  const Eigen::Vector3d error = Log(Eigen::Quaterniond(fit.rotation * calibrated.transpose()));
  const Eigen::Vector3d axis = error.normalized();
  result.imu_from_camera = fit.rotation;
  result.angle = error.norm();
  const double sigma = fit.residual / std::sqrt(2.0);  // of one axis, and on the safe side
  result.angle_sigma = sigma * std::sqrt(axis.dot(information.inverse() * axis));
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> spectrum;
  spectrum.computeDirect(information, Eigen::EigenvaluesOnly);
  result.weakest_sigma = sigma / std::sqrt(std::max(spectrum.eigenvalues()[0], 1e-12));
  result.inverse_angle = Log(Eigen::Quaterniond(fit.rotation * calibrated)).norm();
}

GyroAgreement DescribeFit(const LagFit& fit, std::size_t turns, const Eigen::Matrix3d& calibrated) {
  GyroAgreement result;
  result.turns = static_cast<int>(turns);
  result.lag = fit.lag;
  result.lag_sigma = fit.sigma;
  result.bias = fit.rates.bias;
  result.motion = fit.rates.Motion();
  result.residual = fit.rates.residual;
  DescribeRotation(fit.rates, calibrated, result);
  return result;
}

// Also looks for the faults of a gyroscope that no rotation explains.
GyroAgreement ExamineFit(const LagSearch& search, const LagFit& fit,
                         const Eigen::Matrix3d& calibrated) {
  std::vector<RatePair> pairs = search.Pairs(fit.lag);
  GyroAgreement result = DescribeFit(fit, pairs.size(), calibrated);
  const auto far_faster = std::count_if(pairs.begin(), pairs.end(), [](const RatePair& pair) {
    return pair.gyro.norm() > 10 * pair.image.norm() + 0.3;
  });
  result.gyro_is_far_faster = 4 * far_faster > 3 * result.turns;
  if (result.residual > 0.1 * result.motion && result.turns >= 2 * kFewestTurns) {
    for (RatePair& pair : pairs) pair.gyro = -pair.gyro;
    result.mirror_fits = FitRates(pairs, calibrated).residual < 0.33 * result.residual;
  }
  return result;
}

}  // namespace

GyroAgreement CompareAtLag(std::span<const ImageTurn> turns, const ImuRecord& imu,
                           const Eigen::Matrix3d& calibrated, double lag) {
  const RateFit rates = FitRates(LagSearch(turns, imu, calibrated).Pairs(lag), calibrated);
  return DescribeFit({lag, HUGE_VAL, rates}, turns.size(), calibrated);
}

GyroAgreement CompareNearLag(std::span<const ImageTurn> turns, const ImuRecord& imu,
                             const Eigen::Matrix3d& calibrated, double lag) {
  return DescribeFit(LagSearch(turns, imu, calibrated).Descend(lag), turns.size(), calibrated);
}

GyroAgreement CompareWithGyro(std::span<const ImageTurn> turns, const ImuRecord& imu,
                              const Eigen::Matrix3d& calibrated) {
  if (turns.size() < kFewestTurns) {
    return {.turns = static_cast<int>(turns.size()), .imu_from_camera = calibrated};
  }
  const LagSearch search(turns, imu, calibrated);
  GyroAgreement near = ExamineFit(search, search.Descend(0), calibrated);
  if (near.residual < 0.1 * near.motion || near.gyro_is_far_faster || near.motion < 0.03) {
    return near;
  }
  // A lag can pass for a rotation or a mirror. Only a suspicion is worth a search over minutes.
  const bool is_suspect = near.IsUnexplained() || near.mirror_fits || near.RotationIsWrong() ||
                          near.LagExceeds(kLagLimit);
  const LagFit far = search.Descend(search.Scan(is_suspect ? kFarthestLagReach : kUsualLagReach));
  const bool is_clearly_better =
      far.rates.residual < 0.4 * near.residual && far.rates.residual < 0.3 * far.rates.Motion();
  return is_clearly_better ? ExamineFit(search, far, calibrated) : near;
}

}  // namespace marvio
