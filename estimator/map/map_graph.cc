#include "marvio/estimator/map/map_graph.h"

#include <ceres/loss_function.h>
#include <glog/logging.h>

#include <deque>

#include "marvio/factors/aiding/gauge_factor.h"
#include "marvio/factors/aiding/scalar_factor.h"
#include "marvio/factors/aiding/tilt_factor.h"
#include "marvio/factors/geometry/best_yaw.h"
#include "marvio/factors/geometry/isometry.h"
#include "marvio/marginalization/ceres_settings.h"

namespace marvio {
namespace {

constexpr double kBearingLossWidth = 2;  // sigmas
constexpr double kBearingOutlier = 10;   // sigmas

class MapGraph {
 public:
  explicit MapGraph(const Map& map) : map_(map), distances_(map.landmarks.size(), NAN) {
    for (const MapKeyframe& keyframe : map.keyframes) {
      poses_.push_back(PackPose(keyframe.map_from_imu));
    }
    for (int i = map.loaded; i < std::ssize(map.keyframes); ++i) {
      AddOdometry(i);
      for (const MapObservation& seen : map.keyframes[i].observations) {
        if (seen.bearing) AddBearing(i, seen.landmark, *seen.bearing);
      }
    }
  }

  bool Solve(int steps) {
    StopAfterSteps stop(steps, 0.01 * bearings_.size());
    ceres::Solver::Options options = GaussNewtonOptions(stop);
    options.linear_solver_type = ceres::SPARSE_SCHUR;
    options.linear_solver_ordering = ordering_;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem_, &summary);
    VLOG(1) << "map: " << poses_.size() << " keyframes, " << bearings_.size() << " bearings, "
            << summary.total_time_in_seconds << " s; " << summary.BriefReport();
    VLOG(3) << summary.FullReport();
    return summary.IsSolutionUsable();
  }

  void WriteTo(Map& map) const {
    for (int i = map.loaded; i < std::ssize(poses_); ++i) {
      map.keyframes[i].map_from_imu = IsometryOf(poses_[i].data());
    }
    for (std::size_t i = 0; i < distances_.size(); ++i) {
      if (!std::isnan(distances_[i])) map.landmarks[i].inverse_distance = distances_[i];
    }
  }

 private:
  // A loaded map gives the frame, or else the first keyframe's position and yaw do.
  double* Pose(int keyframe) {
    double* pose = poses_[keyframe].data();
    if (!ordering_->IsMember(pose)) {
      problem_.AddParameterBlock(pose, kPoseSize, const_cast<ceres::Manifold*>(ThePoseManifold()));
      ordering_->AddElementToGroup(pose, 1);
      if (keyframe < map_.loaded) {
        problem_.SetParameterBlockConstant(pose);
      } else if (keyframe == 0) {
        problem_.AddResidualBlock(&gauge_.emplace(map_.keyframes[0].map_from_imu), nullptr, pose);
      }
    }
    return pose;
  }

  double* InverseDistance(int index) {
    const MapLandmark& landmark = map_.landmarks[index];
    double* value = &distances_[index];
    if (!std::isnan(*value)) return value;
    *value = landmark.inverse_distance;
    problem_.AddParameterBlock(value, 1);
    ordering_->AddElementToGroup(value, 0);
    if (landmark.host < map_.loaded) {
      problem_.SetParameterBlockConstant(value);
    } else {
      problem_.AddResidualBlock(&scalars_.emplace_back(landmark.measured, landmark.measured_sigma),
                                &loss_, value);
    }
    return value;
  }

  void AddOdometry(int index) {
    const MapKeyframe& keyframe = map_.keyframes[index];
    problem_.AddResidualBlock(&tilts_.emplace_back(keyframe.up, keyframe.tilt_weight), nullptr,
                              Pose(index));
    if (!keyframe.since_previous) return;
    problem_.AddResidualBlock(&edges_.emplace_back(*keyframe.since_previous), nullptr,
                              Pose(index - 1), Pose(index));
  }

  void AddBearing(int keyframe, int index, const Bearing& bearing) {
    const MapLandmark& landmark = map_.landmarks[index];
    const std::array blocks = {Pose(landmark.host), Pose(keyframe), InverseDistance(index)};
    problem_.AddResidualBlock(&bearings_.emplace_back(landmark.ray, bearing), &loss_, blocks.data(),
                              blocks.size());
  }

  const Map& map_;
  std::vector<std::array<double, kPoseSize>> poses_;
  std::vector<double> distances_;  // NaN for a landmark that only its host has seen
  std::deque<RelativePoseFactor> edges_;
  std::deque<TiltFactor> tilts_;
  std::deque<BearingFactor> bearings_;
  std::deque<ScalarFactor> scalars_;
  std::optional<GaugeFactor> gauge_;
  ceres::CauchyLoss loss_{kBearingLossWidth};
  std::shared_ptr<ceres::ParameterBlockOrdering> ordering_ =
      std::make_shared<ceres::ParameterBlockOrdering>();
  ceres::Problem problem_{BorrowingProblemOptions()};
};

// Position and yaw are free to choose. This choice keeps the map as near as it can be to the poses
// that were given out in it. Held at its first keyframe, all of it would swing about that corner
// whenever the tilt or the scale became better known.
void KeepMapInPlace(Map& map) {
  Eigen::Matrix3Xd now(3, 3 * map.keyframes.size());
  Eigen::Matrix3Xd first(3, now.cols());
  for (int i = 0; const MapKeyframe& keyframe : map.keyframes) {
    // Points around each keyframe give the yaw even if all keyframes stand in one spot.
    for (const Eigen::Vector3d& point : {Eigen::Vector3d(1, 0, 0), {0, 1, 0}, {-1, -1, 0}}) {
      now.col(i) = keyframe.map_from_imu * (keyframe.depth / 5 * point);
      first.col(i++) = keyframe.first_pose * (keyframe.depth / 5 * point);
    }
  }
  const Eigen::Vector3d middle = now.rowwise().mean();
  const double yaw = BestYaw(first * (now.colwise() - middle).transpose());
  const Eigen::Isometry3d move = Eigen::Translation3d(first.rowwise().mean()) *
                                 Eigen::AngleAxisd(yaw, Eigen::Vector3d::UnitZ()) *
                                 Eigen::Translation3d(-middle);
  for (MapKeyframe& keyframe : map.keyframes) keyframe.map_from_imu = move * keyframe.map_from_imu;
}

void JudgeBearings(Map& map) {
  std::vector<double> information(map.landmarks.size());
  for (MapKeyframe& keyframe : map.keyframes) {
    for (MapObservation& seen : keyframe.observations) {
      if (!seen.bearing) continue;
      const MapLandmark& landmark = map.landmarks[seen.landmark];
      BearingJacobian jacobian;
      const Eigen::Vector2d error =
          BearingError(map.keyframes[landmark.host].map_from_imu, landmark.ray,
                       landmark.inverse_distance, keyframe.map_from_imu, *seen.bearing, &jacobian);
      if (error.norm() > kBearingOutlier) {
        seen.bearing.reset();
      } else {
        information[seen.landmark] += jacobian.by_inverse_distance.squaredNorm();
      }
    }
  }
  // The poses are uncertain too, which about doubles the sigma.
  for (std::size_t i = 0; i < information.size(); ++i) {
    MapLandmark& landmark = map.landmarks[i];
    if (landmark.host < map.loaded) continue;
    landmark.sigma = 1 / std::sqrt(information[i] / 4 + std::pow(landmark.measured_sigma, -2));
  }
}

}  // namespace

void SolveMap(Map& map, int steps) {
  MapGraph graph(map);
  if (!graph.Solve(steps)) return;
  graph.WriteTo(map);
  if (map.loaded == 0) KeepMapInPlace(map);
  JudgeBearings(map);
}

}  // namespace marvio
