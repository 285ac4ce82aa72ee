#pragma once

#include <span>
#include <vector>

#include "marvio/estimator/frame_result.h"

// Finds the frame of the position fixes with no first guess, by fitting the odometry's path to
// them.

namespace marvio {

struct FixPair {
  Eigen::Vector3d antenna;  // by the odometry
  Eigen::Vector3d fix;
  Eigen::Matrix3d information;  // of the fix
};

// A fix lies at fix_centre + scale * Rz(yaw) * (antenna - antenna_centre).
struct FixAlignment {
  [[nodiscard]] Eigen::Vector3d FixOf(const Eigen::Vector3d& antenna) const;

  // With the alignment's own uncertainty, in place of that of the odometry's position and yaw.
  [[nodiscard]] Estimate Apply(const Estimate& odometry) const;

  Eigen::Vector3d antenna_centre;
  Eigen::Vector3d fix_centre;
  double yaw = 0;
  double scale = 1;
  Eigen::Matrix3d centre_covariance;
  double yaw_variance = 0;
  double scale_variance = 0;
  std::vector<bool> inliers{};  // one for each pair
};

// By least squares, over the pairs that agree with the best of many two-point fits. The odometry's
// scale is right to `scale_sigma`. Empty unless three pairs agree, and most of all.
std::optional<FixAlignment> AlignToFixes(std::span<const FixPair> pairs, double scale_sigma);

}  // namespace marvio
