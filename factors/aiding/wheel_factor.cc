#include "marvio/factors/aiding/wheel_factor.h"

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

Eigen::Vector3d ForwardOf(const double* wheels, const Eigen::Matrix3d& axes) {
  return axes * Eigen::Vector3d(wheels[kWheelHeading], wheels[kWheelHeading + 1], 1).normalized();
}

Eigen::Vector3d DisplacementOf(const Eigen::Vector3d& point, const double* start,
                               const double* end) {
  const Eigen::Vector3d reached = PositionOf(end) + RotationOf(end) * point;
  return RotationOf(start).conjugate() * (reached - PositionOf(start)) - point;
}

bool WheelFactor::Evaluate(const double* const* parameters, double* residuals,
                           double** jacobians) const {
  const double* wheels = parameters[2];
  const double scale = wheels[kWheelScale];
  const Eigen::Vector3d axle(wheels + kWheelAxle);
  const Eigen::Vector3d forward = ForwardOf(wheels, axes_);
  const Eigen::Vector3d moved = DisplacementOf(axle, parameters[0], parameters[1]);
  Eigen::Map<Eigen::Vector3d>{residuals} =
      travel_.whitener * (moved / scale - travel_.rolled * forward);
  if (jacobians == nullptr) return true;

  const Eigen::Matrix3d by_moved = travel_.whitener / scale;
  const Eigen::Matrix3d to_start = RotationOf(parameters[0]).conjugate().toRotationMatrix();
  const Eigen::Matrix3d from_end = RotationOf(parameters[1]).toRotationMatrix();
  const Eigen::Matrix3d by_end_position = by_moved * to_start;
  Eigen::Matrix<double, 3, kPoseTangentSize> by_start;
  by_start << -by_end_position, by_moved * Skew(moved + axle) * to_start;
  Eigen::Matrix<double, 3, kPoseTangentSize> by_end;
  by_end << by_end_position, -by_end_position * Skew(from_end * axle);
  const Eigen::Matrix3d normalizing =
      (Eigen::Matrix3d::Identity() - forward * forward.transpose()) * forward.dot(axes_.col(2));
  Eigen::Matrix<double, 3, kWheelsSize> by_wheels;
  by_wheels << -by_moved * moved / scale,
      -travel_.whitener * travel_.rolled * normalizing * axes_.leftCols<2>(),
      by_end_position * from_end - by_moved;
  WritePoseJacobian(by_start, parameters, jacobians, 0);
  WritePoseJacobian(by_end, parameters, jacobians, 1);
  WriteJacobian(by_wheels, jacobians, 2);
  return true;
}

}  // namespace marvio
