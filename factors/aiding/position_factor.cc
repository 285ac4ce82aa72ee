#include "marvio/factors/aiding/position_factor.h"

#include <Eigen/Cholesky>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

PositionFactor::PositionFactor(AntennaReach reach, Eigen::Vector3d measured,
                               const Eigen::Matrix3d& covariance)
    : reach_(std::move(reach)),
      measured_(std::move(measured)),
      whitener_(Eigen::Matrix3d(covariance.llt().matrixL()).inverse()) {}

bool PositionFactor::Evaluate(const double* const* parameters, double* residuals,
                              double** jacobians) const {
  const Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
  const NavState state = UnpackState(parameters[0], parameters[1]);
  const Eigen::Vector3d arm = reach_.From(state) - PositionOf(parameters[2]);
  const Eigen::Matrix3d turn = Eigen::AngleAxisd(-parameters[2][3], up).toRotationMatrix();
  Eigen::Map<Eigen::Vector3d>{residuals} = whitener_ * (turn * arm - measured_);
  if (jacobians == nullptr) return true;

  const Eigen::Matrix3d by_arm = whitener_ * turn;
  Eigen::Matrix<double, 3, kPoseTangentSize> by_pose;
  by_pose << by_arm, -by_arm * Skew(state.world_from_imu * reach_.offset);
  Eigen::Matrix<double, 3, kMotionSize> by_motion = decltype(by_motion)::Zero();
  by_motion.leftCols<3>() = reach_.seconds * by_arm;
  Eigen::Matrix<double, 3, 4> by_frame;
  by_frame << -by_arm, by_arm * arm.cross(up);
  WritePoseJacobian(by_pose, parameters, jacobians, 0);
  WriteJacobian(by_motion, jacobians, 1);
  WriteJacobian(by_frame, jacobians, 2);
  return true;
}

}  // namespace marvio
