#include "marvio/tools/verify/nees_tally.h"

#include <fmt/core.h>

#include <Eigen/LU>
#include <unsupported/Eigen/SpecialFunctions>

#include "marvio/factors/imu_types.h"

namespace marvio {
namespace {

constexpr double kNeesDegrees = 3;
constexpr double kNeesTail = 0.005;  // the chance to fall beyond each bound

// The chi-square distribution function is the regularized incomplete gamma function. It is inverted
// by bisection, from a bracket that reaches ten standard deviations above the mean.
double ChiSquareQuantile(double probability, double degrees) {
  constexpr int kHalvings = 50;
  double low = 0;
  double high = degrees + 10 * std::sqrt(2 * degrees);
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (low + high) / 2;
    (Eigen::numext::igamma(degrees / 2, middle / 2) < probability ? low : high) = middle;
  }
  return low;
}

}  // namespace

NeesBounds NeesBoundsFor(int runs) {
  return {ChiSquareQuantile(kNeesTail, kNeesDegrees * runs) / runs,
          ChiSquareQuantile(1 - kNeesTail, kNeesDegrees * runs) / runs};
}

void NeesTally::Add(const Eigen::Vector<double, 6>& error,
                    const Eigen::Matrix<double, 6, 6>& covariance) {
  const auto nees = [&](int row) {
    return error.segment<3>(row).dot(covariance.block<3, 3>(row, row).inverse() *
                                     error.segment<3>(row));
  };
  sums_ += Eigen::Array4d(nees(kRotation), nees(kPosition), error.tail<3>().squaredNorm(),
                          error.head<3>().squaredNorm());
  ++count_;
}

void NeesTally::Add(const NeesTally& other) {
  sums_ += other.sums_;
  count_ += other.count_;
}

std::string NeesTally::Columns() const {
  if (count_ == 0) return fmt::format("{0:>8}{0:>8}{0:>10}{0:>10}", "-");
  return fmt::format("{:8.2f}{:8.2f}{:10.2f}{:10.1f}", orientation(), position(),
                     1e3 * std::sqrt(sums_[kSquaredAngle] / count_),
                     1e3 * std::sqrt(sums_[kSquaredDistance] / count_));
}

Finding NeesTally::Judge(std::string table, NeesBounds bounds) const {
  if (count_ == 0) return {std::move(table), "there was no pose to compare with the truth"};
  const auto fits = [&](double nees) { return nees >= bounds.least && nees <= bounds.most; };
  return {std::move(table),
          fmt::format("mean NEES is {:.2f} for orientation and {:.2f} for position; the bar is "
                      "{:.3g} to {:.3g}",
                      orientation(), position(), bounds.least, bounds.most),
          fits(orientation()) && fits(position())};
}

}  // namespace marvio
