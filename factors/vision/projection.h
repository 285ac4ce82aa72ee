#pragma once

#include <Eigen/Geometry>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/factors/geometry/state_blocks.h"

// The geometry of seeing a landmark, for both ReprojectionFactor and the window's faster form.

namespace marvio {

inline constexpr int kLandmarkSize = 3;

// A landmark (a, b, rho) is the point origin + axes * (a, b, 1) / rho.
//
// The chart is put where the camera seemed to be at the first sighting, looking at the landmark,
// so rho is an inverse distance and may pass through zero. It is a constant, not that frame's
// state: the landmark is a point of the world and can outlive the frame.
struct LandmarkChart {
  Eigen::Vector3d origin = Eigen::Vector3d::Zero();
  Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();

  // The direction from `eye` to the landmark, with the length rho * distance.
  [[nodiscard]] Eigen::Vector3d Ray(const double* landmark, const Eigen::Vector3d& eye) const {
    return axes * Eigen::Vector3d(landmark[0], landmark[1], 1) + landmark[2] * (origin - eye);
  }

  [[nodiscard]] Eigen::Matrix3d RayJacobian(const Eigen::Vector3d& eye) const {
    Eigen::Matrix3d jacobian = axes;
    jacobian.col(2) = origin - eye;
    return jacobian;
  }
};

// A measured direction in the camera's frame. The whitener turns a small change of direction into
// pixels and then into standard deviations, so no camera model is needed from here on.
struct Bearing {
  Eigen::Vector3d direction = Eigen::Vector3d::UnitZ();
  Eigen::Matrix<double, 2, 3> whitener = Eigen::Matrix<double, 2, 3>::Identity();
};

// A frame's state stands at the image's stamp plus the time offset as it was then estimated. If the
// estimate changes, the exposure is reached by moving on at these rates, given in the IMU's frame.
struct FrameTiming {
  double time_offset = 0;
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  Eigen::Vector3d angular_velocity = Eigen::Vector3d::Zero();
};

// Where a camera was at the exposure.
struct CameraPose {
  CameraPose() = default;
  CameraPose(const double* world_from_imu, const double* imu_from_camera, double time_offset,
             const FrameTiming& timing);

  Eigen::Vector3d position;
  Eigen::Matrix3d camera_from_world;
  // Of the camera's position and rotation, both perturbed in the world frame.
  Eigen::Matrix<double, 6, kPoseTangentSize> by_pose;
  Eigen::Matrix<double, 6, kPoseTangentSize> by_extrinsics;
  Eigen::Matrix<double, 6, 1> by_time_offset;
};

template <int Rows>
struct ProjectionJacobian {
  Eigen::Matrix<double, Rows, 6> by_camera_pose;
  Eigen::Matrix<double, Rows, kLandmarkSize> by_landmark;
};

// The whitened error in the plane that touches the unit sphere at the measured direction. False if
// the landmark lies behind that plane or nearly in it, where no camera could have seen it.
inline bool Reproject(const CameraPose& view, const LandmarkChart& chart, const double* landmark,
                      const Bearing& bearing, Eigen::Vector2d& error,
                      ProjectionJacobian<2>* jacobian) {
  constexpr double kSmallestCosine = 0.1;
  const Eigen::Vector3d ray = chart.Ray(landmark, view.position);
  const Eigen::Vector3d seen = view.camera_from_world * ray;
  const double along = bearing.direction.dot(seen);
  if (!(along > kSmallestCosine * seen.norm())) return false;
  error = bearing.whitener * seen / along;
  if (jacobian == nullptr) return true;

  const Eigen::Matrix<double, 2, 3> by_ray =
      (bearing.whitener - error * bearing.direction.transpose()) * view.camera_from_world / along;
  jacobian->by_camera_pose.leftCols<3>() = -landmark[2] * by_ray;
  jacobian->by_camera_pose.rightCols<3>() = by_ray * Skew(ray);
  jacobian->by_landmark = by_ray * chart.RayJacobian(view.position);
  return true;
}

// The landmark's inverse distance from the camera.
double InverseDistance(const CameraPose& view, const LandmarkChart& chart, const double* landmark,
                       ProjectionJacobian<1>* jacobian);

}  // namespace marvio
