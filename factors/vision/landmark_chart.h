#pragma once

#include <Eigen/Core>

namespace marvio {

inline constexpr int kLandmarkSize = 3;

// A landmark (a, b, rho) is the point origin + axes * (a, b, 1) / rho: the inverse depth of Civera,
// Davison and Montiel (T-RO 2008).
//
// The chart is put where the camera seemed to be at the first observation, looking at the landmark,
// so rho is an inverse distance and may pass through zero. The chart is a constant, not that
// frame's state: the landmark is a point of the world and can outlive the frame.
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

  // The landmark's inverse distance from `eye`. The Jacobian, unless null, is by the eye and then
  // by the landmark.
  double InverseDistance(const double* landmark, const Eigen::Vector3d& eye,
                         Eigen::RowVector<double, 6>* jacobian = nullptr) const {
    const Eigen::Vector3d ray = Ray(landmark, eye);
    const double inverse_distance = landmark[2] / ray.norm();
    if (jacobian != nullptr) {
      const Eigen::RowVector3d by_ray = -inverse_distance / ray.squaredNorm() * ray.transpose();
      *jacobian << -landmark[2] * by_ray, by_ray * RayJacobian(eye);
      (*jacobian)[5] += 1 / ray.norm();
    }
    return inverse_distance;
  }
};

}  // namespace marvio
