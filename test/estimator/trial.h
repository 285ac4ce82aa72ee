#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "marvio/tools/evaluation/trajectory_error.h"
#include "marvio/tools/simulator/feed.h"

namespace marvio {

inline constexpr OnlineCalibrationOptions kAllCalibration{
    .clock_drift = true, .rolling_shutter = true, .intrinsics = true, .imu_scale = true};

// A simulated sequence, and the odometry that is to follow it.
struct TrialSetup {
  // Default options, and pixels as noisy as these assume.
  TrialSetup(int cameras, double duration, MotionKind motion = MotionKind::kFlight);

  SimulationOptions simulation;
  OdometryOptions options;
  std::optional<Calibration> believed;  // if the odometry is not told the truth
  FrameFilter filter;
  // Called after each result, as an application would act on it.
  std::function<void(Odometry&, const FrameResult&, const NavState& truth)> on_result;
};

struct TrialFrame {
  // These throw if the frame has no estimate.
  [[nodiscard]] const NavState& state() const { return result.estimate.value().state; }
  [[nodiscard]] Eigen::Matrix3d CovarianceAt(int row) const {
    return result.estimate.value().covariance.block<3, 3>(row, row);
  }
  [[nodiscard]] double PositionSigma() const { return std::sqrt(CovarianceAt(kPosition).trace()); }
  [[nodiscard]] Health health() const { return result.health; }

  double seconds = 0;
  FrameResult result;
  NavState truth;
};

// Runs a setup to its end, and keeps all that came out.
struct Trial {
  explicit Trial(const TrialSetup& setup);

  // The frames of that time that have an estimate.
  [[nodiscard]] std::vector<TrialFrame> Posed(TimeSpan span = {0, 1e9}) const;
  // Infinite with too few poses.
  [[nodiscard]] double Ate(TimeSpan span = {0, 1e9}) const;
  // The largest error of position over its sigma, aligned at the first pose, while tracking.
  [[nodiscard]] double WorstErrorInSigmas() const;
  [[nodiscard]] int Restarts() const;
  // From the first pose on, which comes within `wait` seconds.
  [[nodiscard]] testing::AssertionResult HasPoseForEveryFrame(double wait = 3) const;

  std::unique_ptr<Odometry> odometry;
  std::vector<TrialFrame> frames;
};

inline double SecondsOf(Nanoseconds stamp) { return ToSeconds(stamp - kSimulationStart); }

// Whether all numbers of two states are the same to the last bit.
bool Identical(const NavState& a, const NavState& b);

// Puts a figure into the report that --gtest_output writes, and passes it on.
double Recorded(const std::string& name, double value);

// The parameter is the number of cameras.
using RigTest = testing::TestWithParam<int>;

#define INSTANTIATE_FOR_MONO_AND_STEREO(suite)             \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(1, 2), \
                           [](const auto& rig) { return rig.param == 1 ? "Mono" : "Stereo"; })

}  // namespace marvio
