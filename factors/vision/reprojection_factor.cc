#include "marvio/factors/vision/reprojection_factor.h"

namespace marvio {

bool ReprojectionFactor::Evaluate(const double* const* parameters, double* residuals,
                                  double** jacobians) const {
  const CameraPose view(parameters[0], parameters[1], *parameters[2], timing_);
  Eigen::Vector2d error;
  ProjectionJacobian<2> jacobian;
  if (!Reproject(view, chart_, parameters[3], bearing_, error,
                 jacobians != nullptr ? &jacobian : nullptr)) {
    return false;
  }
  Eigen::Map<Eigen::Vector2d>{residuals} = error;
  if (jacobians == nullptr) return true;

  WritePoseJacobian<2>(jacobian.by_camera_pose * view.by_pose, parameters, jacobians, 0);
  WritePoseJacobian<2>(jacobian.by_camera_pose * view.by_extrinsics, parameters, jacobians, 1);
  WriteJacobian(jacobian.by_camera_pose * view.by_time_offset, jacobians, 2);
  WriteJacobian(jacobian.by_landmark, jacobians, 3);
  return true;
}

}  // namespace marvio
