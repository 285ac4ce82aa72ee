#include "marvio/frontend/places/upright_pose.h"

#include <cmath>
#include <random>

namespace marvio {

// The points lie at the distances (s, t) along the rays. Their difference in height puts (s, t) on
// a line, and their distance on the level then gives a quadratic along that line.
std::vector<UprightPose> UprightPosesFrom(const PointAndRay& a, const PointAndRay& b) {
  const Eigen::Vector3d apart = a.point - b.point;
  const Eigen::Vector2d normal(a.ray.z(), -b.ray.z());
  const Eigen::Vector2d foot = normal * apart.z() / normal.squaredNorm();
  const Eigen::Vector2d along(-normal.y(), normal.x());
  Eigen::Matrix2d level;
  level << a.ray.head<2>(), -b.ray.head<2>();
  const Eigen::Vector2d base = level * foot;
  const Eigen::Vector2d slope = level * along;
  const double middle = -base.dot(slope) / slope.squaredNorm();
  const double half_width = std::sqrt(
      middle * middle + (apart.head<2>().squaredNorm() - base.squaredNorm()) / slope.squaredNorm());

  std::vector<UprightPose> poses;
  for (const double step : {middle - half_width, middle + half_width}) {
    const Eigen::Vector2d distances = foot + step * along;
    if (!(distances.array() > 0).all()) continue;  // NaN fails too
    const Eigen::Vector2d seen = level * distances;
    const double yaw =
        std::atan2(seen.x() * apart.y() - seen.y() * apart.x(), seen.dot(apart.head<2>()));
    const Eigen::AngleAxisd turn(yaw, Eigen::Vector3d::UnitZ());
    poses.push_back({a.point - distances[0] * (turn * a.ray), yaw});
  }
  return poses;
}

UprightFit FitUprightPose(std::span<const PointAndRay> pairs, double tolerance,
                          const std::function<bool(const UprightPose&)>& is_possible) {
  constexpr int kDraws = 150;  // if a fifth are inliers, all of them fail once in 450 times
  const double least_cosine = std::cos(tolerance);
  std::minstd_rand random;
  UprightFit best;
  std::vector<int> inliers;
  for (int draw = 0; draw < kDraws && pairs.size() >= 2; ++draw) {
    const PointAndRay& a = pairs[random() % pairs.size()];
    const PointAndRay& b = pairs[random() % pairs.size()];
    for (const UprightPose& pose : UprightPosesFrom(a, b)) {
      if (!is_possible(pose)) continue;
      const Eigen::Matrix3d turn(Eigen::AngleAxisd(pose.yaw, Eigen::Vector3d::UnitZ()));
      inliers.clear();
      for (int i = 0; i < std::ssize(pairs); ++i) {
        const Eigen::Vector3d sight = pairs[i].point - pose.position;
        if (sight.dot(turn * pairs[i].ray) > least_cosine * sight.norm()) inliers.push_back(i);
      }
      if (inliers.size() > best.inliers.size()) best = {pose, inliers};
    }
  }
  return best;
}

}  // namespace marvio
