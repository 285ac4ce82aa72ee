#include "marvio/tools/verify/nees_tally.h"

#include <fmt/core.h>

#include <Eigen/LU>

#include "marvio/factors/imu_types.h"

namespace marvio {
namespace {

constexpr double kLeastNees = 2;
constexpr double kMostNees = 4;

}  // namespace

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

Finding NeesTally::Judge(std::string table) const {
  if (count_ == 0) return {std::move(table), "there was no pose to compare with the truth"};
  const auto fits = [](double nees) { return nees >= kLeastNees && nees <= kMostNees; };
  return {std::move(table),
          fmt::format("mean NEES is {:.2f} for orientation and {:.2f} for position; the bar is {} "
                      "to {}",
                      orientation(), position(), kLeastNees, kMostNees),
          fits(orientation()) && fits(position())};
}

}  // namespace marvio
