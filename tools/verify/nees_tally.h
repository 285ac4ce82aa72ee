#pragma once

#include <Eigen/Core>
#include <string>

#include "marvio/tools/verify/finding.h"

namespace marvio {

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

  // Passes if both means are between 2 and 4.
  [[nodiscard]] Finding Judge(std::string table) const;

 private:
  enum Sum : std::uint8_t { kOrientationNees, kPositionNees, kSquaredAngle, kSquaredDistance };

  Eigen::Array4d sums_ = Eigen::Array4d::Zero();
  double count_ = 0;
};

}  // namespace marvio
