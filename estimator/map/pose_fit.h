#pragma once

#include <vector>

#include "marvio/estimator/map/camera_view.h"
#include "marvio/estimator/map/run_keyframe.h"

namespace marvio {

// An IMU's pose in the map, with its covariance in the tangent of PoseManifold.
struct PoseBelief {
  Eigen::Isometry3d map_from_imu = Eigen::Isometry3d::Identity();
  Eigen::Matrix<double, 6, 6> covariance = Eigen::Matrix<double, 6, 6>::Zero();
};

struct PoseFit {
  PoseBelief belief;
  std::vector<MapMatch> inliers;
};

// A match as the rig sees it from about this pose. Empty where the lens model does not hold.
std::optional<Bearing> BearingOf(const Map& map, const MapMatch& match, const CameraView& view,
                                 const Eigen::Isometry3d& map_from_imu);

// The pose that best agrees with `prior` and with the matches, while the map stands still. A match
// counts for less along the line on which its landmark's distance is uncertain.
PoseFit FitPose(const Map& map, const std::vector<MapMatch>& matches, const CameraView& view,
                const PoseBelief& prior);

}  // namespace marvio
