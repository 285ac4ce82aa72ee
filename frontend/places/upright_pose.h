#pragma once

#include <Eigen/Geometry>
#include <functional>
#include <optional>
#include <span>
#include <vector>

// Where a camera is, from known points and the directions in which it sees them. Gravity gives its
// roll and pitch, so two points are enough for the rest (Kukelova, Bujnak and Pajdla, "Closed-Form
// Solutions to Minimal Absolute Pose Problems with Known Vertical Direction", ACCV 2010).

namespace marvio {

struct PointAndRay {
  Eigen::Vector3d point;
  Eigen::Vector3d ray;  // of unit length, in axes that differ from the point's by a turn about z
};

struct UprightPose {
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  double yaw = 0;  // turns the rays into the points' axes
};

// None, one or two.
std::vector<UprightPose> UprightPosesFrom(const PointAndRay& a, const PointAndRay& b);

struct UprightFit {
  UprightPose pose;
  std::vector<int> inliers;
};

// RANSAC among the poses that `is_possible`. An inlier's ray is within `tolerance` radians of its
// point. The same input gives the same result.
UprightFit FitUprightPose(std::span<const PointAndRay> pairs, double tolerance,
                          const std::function<bool(const UprightPose&)>& is_possible);

}  // namespace marvio
