#include "marvio/estimator/map/pose_fit.h"

#include <Eigen/Cholesky>

#include "marvio/factors/geometry/isometry.h"

namespace marvio {
namespace {

constexpr double kMatchOutlier = 3;  // sigmas

struct WhitenedMatch {
  Eigen::Vector2d error;
  Eigen::Matrix<double, 2, 6> jacobian;
};

WhitenedMatch LinearizeMatch(const Map& map, const MapLandmark& landmark, const Bearing& bearing,
                             const Eigen::Isometry3d& pose) {
  BearingJacobian jacobian;
  const Eigen::Vector2d error =
      BearingError(map.keyframes[landmark.host].map_from_imu, landmark.ray,
                   landmark.inverse_distance, pose, bearing, &jacobian);
  const Eigen::Vector2d spread = landmark.sigma * jacobian.by_inverse_distance;
  const Eigen::Matrix2d covariance = Eigen::Matrix2d::Identity() + spread * spread.transpose();
  const Eigen::Matrix2d whitener = covariance.llt().matrixL().solve(Eigen::Matrix2d::Identity());
  return {whitener * error, whitener * jacobian.by_pose};
}

}  // namespace

std::optional<Bearing> BearingOf(const Map& map, const MapMatch& match, const CameraView& view,
                                 const Eigen::Isometry3d& map_from_imu) {
  const MapLandmark& landmark = map.landmarks[match.landmark];
  const double scale = map.SightOf(landmark, map_from_imu * view.eye()).norm();
  return view.BearingOf(match.measured, landmark.inverse_distance / scale);
}

PoseFit FitPose(const Map& map, const std::vector<MapMatch>& matches, const CameraView& view,
                const PoseBelief& prior) {
  std::vector<std::pair<const MapMatch*, Bearing>> bearings;
  for (const MapMatch& match : matches) {
    if (const auto bearing = BearingOf(map, match, view, prior.map_from_imu)) {
      bearings.emplace_back(&match, *bearing);
    }
  }
  const Eigen::Matrix<double, 6, 6> prior_information = prior.covariance.inverse();
  Eigen::Vector<double, 6> moved = Eigen::Vector<double, 6>::Zero();
  PoseFit fit{prior, {}};
  Eigen::Isometry3d& pose = fit.belief.map_from_imu;
  // Gauss-Newton under a Cauchy loss, which narrows as the pose comes nearer.
  for (const double width : {8.0, 3.0, 1.5, 1.5}) {
    Eigen::Matrix<double, 6, 6> information = prior_information;
    Eigen::Vector<double, 6> gradient = prior_information * moved;
    fit.inliers.clear();
    for (const auto& [match, bearing] : bearings) {
      const auto [error, jacobian] =
          LinearizeMatch(map, map.landmarks[match->landmark], bearing, pose);
      const double weight = 1 / (1 + error.squaredNorm() / (width * width));
      information += weight * jacobian.transpose() * jacobian;
      gradient += weight * jacobian.transpose() * error;
      if (error.norm() < kMatchOutlier) fit.inliers.push_back(*match);
    }
    fit.belief.covariance = information.inverse();
    moved -= fit.belief.covariance * gradient;
    pose.translation() = prior.map_from_imu.translation() + moved.head<3>();
    pose.linear() = Exp(moved.tail<3>()) * prior.map_from_imu.linear();
  }
  return fit;
}

}  // namespace marvio
