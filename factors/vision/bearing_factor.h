#pragma once

#include <ceres/sized_cost_function.h>

#include "marvio/factors/geometry/state_blocks.h"

// The reprojection error as a map needs it: with no lens and no calibration, and with a landmark
// that moves with the keyframe that first saw it, its host. A loop can then carry whole regions a
// long way, and only the distances are left to estimate.

namespace marvio {

// A line of sight, in the IMU's frame at the host. The landmark lies on it.
struct HostRay {
  Eigen::Vector3d eye = Eigen::Vector3d::Zero();
  Eigen::Vector3d direction = Eigen::Vector3d::UnitZ();  // of unit length

  // The direction in the world from `viewer` to the landmark. Its length is the landmark's distance
  // from there over that from the host, and so stays finite for a landmark at infinity.
  [[nodiscard]] Eigen::Vector3d From(const Eigen::Vector3d& viewer, const Eigen::Isometry3d& host,
                                     double inverse_distance) const {
    return host.linear() * direction + inverse_distance * (host * eye - viewer);
  }
};

// In which direction another keyframe saw the landmark, in the IMU's frame there.
struct Bearing {
  Eigen::Vector3d eye = Eigen::Vector3d::Zero();
  // Takes a unit direction to its error in sigmas, and so the measured one to zero.
  Eigen::Matrix<double, 2, 3> whitener = Eigen::Matrix<double, 2, 3>::Zero();
};

struct BearingJacobian {
  Eigen::Matrix<double, 2, kPoseTangentSize> by_host;
  Eigen::Matrix<double, 2, kPoseTangentSize> by_pose;
  Eigen::Vector2d by_inverse_distance;
};

// Both poses are world_from_imu. `jacobian` may be null.
Eigen::Vector2d BearingError(const Eigen::Isometry3d& host, const HostRay& ray,
                             double inverse_distance, const Eigen::Isometry3d& pose,
                             const Bearing& measured, BearingJacobian* jacobian);

// Its blocks are the host's pose, the other keyframe's, and the landmark's inverse distance.
class BearingFactor final : public ceres::SizedCostFunction<2, kPoseSize, kPoseSize, 1> {
 public:
  // Both must outlive the factor.
  BearingFactor(const HostRay& ray, const Bearing& measured) : ray_(ray), measured_(measured) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  const HostRay& ray_;
  const Bearing& measured_;
};

}  // namespace marvio
