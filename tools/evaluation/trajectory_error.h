#pragma once

#include <optional>
#include <span>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// Errors of an estimated trajectory against ground truth, defined as evo defines them, so that
// `evo_ape --align` and `evo_rpe --delta N --all_pairs` print the same figures.

struct StatePair {
  NavState estimate;
  NavState truth;
};

// Pairs each state of the shorter trajectory with the other's nearest in time, if that is within
// 10 ms. States in a gap of the ground truth therefore count for nothing. Both are sorted by time.
std::vector<StatePair> PairByTime(std::span<const NavState> estimates,
                                  std::span<const NavState> truth);

// The RMSE of the translation error, in m, of the motion over a true way of this length.
struct ErrorOverDistance {
  double distance = 0;
  double error = 0;
};

struct TrajectoryError {
  int pairs = 0;
  // The rigid motion, without scale, that brings the positions closest together.
  Eigen::Isometry3d truth_from_estimate = Eigen::Isometry3d::Identity();
  double ate = 0;  // RMSE of the aligned positions, m
  // RMSE of the translation error, in m, of the motion between any two pairs `rpe_frames` apart.
  // That is about one second, or the whole trajectory if it is shorter.
  double rpe = 0;
  int rpe_frames = 0;
  double rotation = 0;  // RMSE of the aligned orientations' angles, rad
  double scale = 0;     // the path's size over the true one, less 1; zero if either has none
  double ate_yaw = 0;   // as `ate`, with only position and yaw aligned
  // At 1, 2, 5, 10 m and so on, up to half of the whole way.
  std::vector<ErrorOverDistance> by_distance;
};

// Empty with fewer than three pairs.
std::optional<TrajectoryError> EvaluateTrajectory(std::span<const StatePair> pairs);

// Truth less estimate, along the estimate's world axes, in the tangent space of imu_types.h.
struct PoseError {
  Eigen::Vector3d position;
  Eigen::Vector3d rotation;
};

// The error of `pair` once position and yaw are made to agree at `first`. The estimator's
// covariance describes this error, if `first` is its first pose.
PoseError ErrorSince(const StatePair& first, const StatePair& pair);

}  // namespace marvio
