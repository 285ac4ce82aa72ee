#include "marvio/estimator/aiding/fix_alignment.h"

#include <complex>
#include <numbers>

#include "marvio/estimator/aiding/gate.h"
#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

constexpr double kUnknownYawVariance = std::numbers::pi * std::numbers::pi / 3;
// A fit to two fixes is as far off as they are.
constexpr double kRoughChiSquare = 2 * kGateChiSquare;

// The weights are a fix's horizontal information, twice, and its vertical one.
FixAlignment FitChosen(std::span<const FixPair> pairs, std::span<const std::size_t> chosen,
                       double scale_sigma) {
  const auto weights_of = [](const FixPair& pair) {
    const double level = pair.information.topLeftCorner<2, 2>().trace() / 2;
    return Eigen::Array3d(level, level, pair.information(2, 2));
  };
  Eigen::Array3d total = Eigen::Array3d::Zero();
  Eigen::Array3d antennas = Eigen::Array3d::Zero();
  Eigen::Array3d fixes = Eigen::Array3d::Zero();
  Eigen::Matrix3d information = Eigen::Matrix3d::Zero();
  for (const std::size_t i : chosen) {
    total += weights_of(pairs[i]);
    antennas += weights_of(pairs[i]) * pairs[i].antenna.array();
    fixes += weights_of(pairs[i]) * pairs[i].fix.array();
    information += pairs[i].information;
  }
  FixAlignment fit;
  fit.antenna_centre = antennas / total;
  fit.fix_centre = fixes / total;
  fit.centre_covariance = information.inverse();

  // As complex numbers, the level parts give the turn as the angle of one sum.
  std::complex<double> level = 0;
  double upward = 0;
  double spread = 0;
  for (const std::size_t i : chosen) {
    const Eigen::Array3d weights = weights_of(pairs[i]);
    const Eigen::Vector3d from = pairs[i].antenna - fit.antenna_centre;
    const Eigen::Vector3d to = pairs[i].fix - fit.fix_centre;
    level += weights.x() * std::complex(to.x(), to.y()) * std::complex(from.x(), -from.y());
    upward += weights.z() * to.z() * from.z();
    spread += (weights * from.array().square()).sum();
  }
  const double held = 1 / (scale_sigma * scale_sigma);
  fit.yaw = std::arg(level);
  fit.scale_variance = 1 / (spread + held);
  fit.scale = std::max(0.0, (std::abs(level) + upward + held) * fit.scale_variance);
  fit.yaw_variance = std::min(kUnknownYawVariance, 1 / (fit.scale * std::abs(level)));
  return fit;
}

double ChiSquareOf(const FixPair& pair, const FixAlignment& fit) {
  const Eigen::Vector3d error = pair.fix - fit.FixOf(pair.antenna);
  return error.dot(pair.information * error);
}

// Each fix is tried with the one that lies half of the list away.
FixAlignment BestTwoPointFit(std::span<const FixPair> pairs, double scale_sigma) {
  FixAlignment best;
  double least = HUGE_VAL;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::array two = {i, (i + pairs.size() / 2) % pairs.size()};
    const FixAlignment fit = FitChosen(pairs, two, scale_sigma);
    double misfit = 0;
    for (const FixPair& pair : pairs) misfit += std::min(kRoughChiSquare, ChiSquareOf(pair, fit));
    if (misfit >= least) continue;
    least = misfit;
    best = fit;
  }
  return best;
}

}  // namespace

Eigen::Vector3d FixAlignment::FixOf(const Eigen::Vector3d& antenna) const {
  return fix_centre +
         scale * (Eigen::AngleAxisd(yaw, Eigen::Vector3d::UnitZ()) * (antenna - antenna_centre));
}

Estimate FixAlignment::Apply(const Estimate& odometry) const {
  const Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
  const Eigen::Isometry3d turn(Eigen::AngleAxisd(yaw, up));
  Estimate geo{Transformed(turn, odometry.state), Transformed(turn, odometry.covariance)};
  const Eigen::Vector3d way = turn * (odometry.state.position - antenna_centre);
  Eigen::Vector<double, kStateSize> by_scale = decltype(by_scale)::Zero();
  by_scale.head<9>() << way, Eigen::Vector3d::Zero(), geo.state.velocity;
  geo.state.position = fix_centre + scale * way;
  geo.state.velocity *= scale;
  for (const int row : kGaugeRows) {
    geo.covariance.row(row).setZero();
    geo.covariance.col(row).setZero();
  }
  geo.covariance.topLeftCorner<3, 3>() = centre_covariance;
  Eigen::Vector<double, kStateSize> by_yaw = decltype(by_yaw)::Zero();
  by_yaw.head<9>() << scale * up.cross(way), up, up.cross(geo.state.velocity);
  // A large turn also takes a point inward, by half the square of its angle.
  Eigen::Vector<double, kStateSize> inward = decltype(inward)::Zero();
  inward.head<2>() = scale * way.head<2>();
  inward.segment<2>(kVelocity) = geo.state.velocity.head<2>();
  geo.covariance += scale_variance * by_scale * by_scale.transpose() +
                    yaw_variance * by_yaw * by_yaw.transpose() +
                    std::min(0.75 * yaw_variance * yaw_variance, 1.5) * inward * inward.transpose();
  return geo;
}

std::optional<FixAlignment> AlignToFixes(std::span<const FixPair> pairs, double scale_sigma) {
  constexpr std::size_t kFewestAgreeing = 3;
  if (pairs.size() < kFewestAgreeing) return std::nullopt;
  FixAlignment fit = BestTwoPointFit(pairs, scale_sigma);
  for (const double limit : {kRoughChiSquare, kGateChiSquare}) {
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (ChiSquareOf(pairs[i], fit) < limit) chosen.push_back(i);
    }
    if (chosen.size() < kFewestAgreeing || 2 * chosen.size() <= pairs.size()) return std::nullopt;
    fit = FitChosen(pairs, chosen, scale_sigma);
    fit.inliers.resize(pairs.size());
    for (const std::size_t i : chosen) fit.inliers[i] = true;
  }
  return fit;
}

}  // namespace marvio
