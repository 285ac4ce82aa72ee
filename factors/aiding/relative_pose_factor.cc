#include "marvio/factors/aiding/relative_pose_factor.h"

#include <Eigen/Cholesky>

#include "marvio/factors/geometry/isometry.h"
#include "marvio/factors/geometry/rotation.h"

namespace marvio {

RelativePoseMeasurement RelativePoseMeasurement::Then(const RelativePoseMeasurement& next) const {
  const Eigen::Isometry3d back = next.start_from_end.inverse();
  Eigen::Matrix<double, 6, 6> adjoint;
  adjoint << back.linear(), Skew(back.translation()) * back.linear(), Eigen::Matrix3d::Zero(),
      back.linear();
  return {start_from_end * next.start_from_end,
          adjoint * covariance * adjoint.transpose() + next.covariance};
}

RelativePoseFactor::RelativePoseFactor(const RelativePoseMeasurement& measured)
    : end_from_start_(measured.start_from_end.inverse()),
      whitener_(measured.covariance.llt().matrixL().solve(decltype(whitener_)::Identity())) {}

bool RelativePoseFactor::Evaluate(const double* const* parameters, double* residuals,
                                  double** jacobians) const {
  const Eigen::Isometry3d start = IsometryOf(parameters[0]);
  const Eigen::Isometry3d end = IsometryOf(parameters[1]);
  const Eigen::Isometry3d expected_from_world = end_from_start_ * start.inverse();
  const NavState off = StateAt(expected_from_world * end);
  const Eigen::Vector3d turn = Log(off.world_from_imu);
  Eigen::Vector<double, 6> error;
  error << off.position, turn;
  Eigen::Map<Eigen::Vector<double, 6>>{residuals} = whitener_ * error;
  if (jacobians == nullptr) return true;

  const Eigen::Matrix3d to_expected = expected_from_world.linear();
  Eigen::Matrix<double, 6, 6> by_end = decltype(by_end)::Zero();
  by_end.topLeftCorner<3, 3>() = to_expected;
  by_end.bottomRightCorner<3, 3>() = LeftJacobian(turn).inverse() * to_expected;
  Eigen::Matrix<double, 6, 6> by_start = -by_end;
  by_start.topRightCorner<3, 3>() = to_expected * Skew(end.translation() - start.translation());
  WritePoseJacobian<6>(whitener_ * by_start, parameters, jacobians, 0);
  WritePoseJacobian<6>(whitener_ * by_end, parameters, jacobians, 1);
  return true;
}

}  // namespace marvio
