#pragma once

#include <Eigen/Core>
#include <string>

#include "marvio/tools/verify/finding.h"

namespace marvio {

struct NeesBounds {
  double least = 0;
  double most = 0;
};

// Where the mean NEES of that many independent runs lies, 99 times in 100, if the covariance is
// right. One pose's NEES is chi-square with 3 degrees of freedom. The poses of a run share their
// drift, so a run counts as a single draw: its mean can scatter less than that, but not more.
NeesBounds NeesBoundsFor(int runs);

// Sums of the normalized estimation error squared, e' inv(P) e, of poses. If the covariance P is
// right, its mean is 3 for orientation and 3 for position.
class NeesTally {
 public:
  // Position, then rotation.
  void Add(const Eigen::Vector<double, 6>& error, const Eigen::Matrix<double, 6, 6>& covariance);
  void Add(const NeesTally& other);

  // Means; NaN of no poses.
  [[nodiscard]] double orientation() const { return sums_[kOrientationNees] / count_; }
  [[nodiscard]] double position() const { return sums_[kPositionNees] / count_; }

  // Four columns of a table: both means, and the RMS errors.
  static constexpr const char* kHeader = "  NEES R  NEES p  R (mrad)    p (mm)";
  [[nodiscard]] std::string Columns() const;

  // Passes if both means are within the bounds.
  [[nodiscard]] Finding Judge(std::string table, NeesBounds bounds) const;

 private:
  enum Sum : std::uint8_t { kOrientationNees, kPositionNees, kSquaredAngle, kSquaredDistance };

  Eigen::Array4d sums_ = Eigen::Array4d::Zero();
  double count_ = 0;
};

}  // namespace marvio
