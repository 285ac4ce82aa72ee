#include "marvio/estimator/pipeline/unseen_errors.h"

#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {

Estimate WithWrongCalibration(Estimate given_out, const NavState& better, double seconds) {
  const Eigen::Quaterniond turn =
      given_out.state.world_from_imu * better.world_from_imu.conjugate();
  given_out.covariance.diagonal().segment<3>(kPosition).array() +=
      (given_out.state.velocity - turn * better.velocity).squaredNorm() * seconds * seconds;
  given_out.covariance.diagonal().segment<3>(kRotation).array() +=
      (turn * Eigen::Vector3d::UnitZ() - Eigen::Vector3d::UnitZ()).squaredNorm();
  return given_out;
}

Estimate WithOpenScale(Estimate estimate, const Eigen::Vector3d& start) {
  constexpr double kOpenScaleVariance = 9;
  auto variances = estimate.covariance.diagonal();
  variances.segment<3>(kPosition).array() +=
      kOpenScaleVariance * (estimate.state.position - start).squaredNorm();
  variances.segment<3>(kVelocity).array() +=
      kOpenScaleVariance * estimate.state.velocity.squaredNorm();
  return estimate;
}

}  // namespace marvio
