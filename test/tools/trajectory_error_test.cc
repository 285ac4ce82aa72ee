#include "marvio/tools/evaluation/trajectory_error.h"

#include <gtest/gtest.h>

#include <numbers>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {
namespace {

// Ten seconds on a circle of radius 2 m, turning at 2 pi / 10 rad/s.
std::vector<NavState> CircleAt(int rate) {
  std::vector<NavState> states(10 * rate);
  for (int i = 0; i < std::ssize(states); ++i) {
    states[i].stamp = ToNanoseconds(1.0 * i / rate);
    states[i].world_from_imu = Exp({0, 0, 0.2 * std::numbers::pi * i / rate});
    states[i].position = states[i].world_from_imu * Eigen::Vector3d(2, 0, 0);
  }
  return states;
}

TEST(TrajectoryError, ATiltCountsWhereOnlyYawIsAligned) {
  std::vector<NavState> estimates = CircleAt(20);
  const Eigen::Quaterniond turn = Exp({0, 0, 1}) * Exp({0.01, 0, 0});
  for (NavState& state : estimates) {
    state.position = turn * state.position + Eigen::Vector3d(5, 6, 7);
    state.world_from_imu = turn * state.world_from_imu * Exp({0, 0.02, 0});
  }
  const TrajectoryError error = EvaluateTrajectory(PairByTime(estimates, CircleAt(200))).value();
  EXPECT_NEAR(error.ate, 0, 1e-9);
  EXPECT_NEAR(error.scale, 0, 1e-9);
  EXPECT_NEAR(error.rotation, 0.02, 1e-9);
  EXPECT_NEAR(error.ate_yaw, 0.01 * 2 / std::sqrt(2), 1e-5);
  ASSERT_EQ(error.by_distance.size(), 3);
  EXPECT_EQ(error.by_distance[2].distance, 5);
}

TEST(TrajectoryError, AlignsRigidlyButLeavesScale) {
  std::vector<NavState> estimates = CircleAt(20);
  const Eigen::Quaterniond turn = Exp({0.3, -0.2, 1});
  for (NavState& state : estimates) {
    state.position = turn * (1.1 * state.position) + Eigen::Vector3d(5, 6, 7);
    state.world_from_imu = turn * state.world_from_imu;
  }
  const TrajectoryError error = EvaluateTrajectory(PairByTime(estimates, CircleAt(200))).value();
  EXPECT_EQ(error.pairs, 200);
  EXPECT_NEAR(error.ate, 0.2, 1e-9);
  EXPECT_EQ(error.rpe_frames, 20);
  EXPECT_NEAR(error.rpe, 0.1 * 4 * std::sin(0.1 * std::numbers::pi), 1e-9);  // a tenth of the chord
}

TEST(TrajectoryError, IgnoresStatesInAGapOfTheTruth) {
  std::vector<NavState> truth = CircleAt(200);
  truth.erase(truth.begin() + 405, truth.begin() + 595);
  std::vector<NavState> estimates = CircleAt(20);
  estimates[50].position.z() = 100;
  const TrajectoryError error = EvaluateTrajectory(PairByTime(estimates, truth)).value();
  EXPECT_EQ(error.pairs, 181);
  EXPECT_LT(error.ate, 1e-9);
}

TEST(TrajectoryError, UsesEachStateOfSparseTruthOnce) {
  EXPECT_EQ(PairByTime(CircleAt(200), CircleAt(2)).size(), 20);
}

TEST(TrajectoryError, ErrorSinceRemovesPositionAndYawButNotTilt) {
  const std::vector<NavState> truth = CircleAt(1);
  const auto pair = [&](int index, const Eigen::Vector3d& position_error) {
    StatePair states{truth[index], truth[index]};
    states.estimate.position = Exp({0, 0, 3}) * truth[index].position - position_error;
    states.estimate.world_from_imu =
        Exp({-0.01, 0, 0}) * Exp({0, 0, 3}) * truth[index].world_from_imu;
    return states;
  };
  const PoseError error = ErrorSince(pair(1, {5, 5, 5}), pair(4, {5, 5.2, 5}));
  EXPECT_LT((error.position - Eigen::Vector3d(0, 0.2, 0)).norm(), 1e-9);
  EXPECT_LT((error.rotation - Eigen::Vector3d(0.01, 0, 0)).norm(), 1e-9);
}

TEST(TrajectoryError, NeedsOverlap) {
  EXPECT_FALSE(EvaluateTrajectory(PairByTime(CircleAt(20), {})));
  EXPECT_FALSE(EvaluateTrajectory(PairByTime({}, CircleAt(20))));
}

}  // namespace
}  // namespace marvio
