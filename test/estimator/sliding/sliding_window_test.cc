// How frames enter and leave the window, seen on whole runs.

#include "marvio/estimator/sliding/sliding_window.h"

#include "marvio/estimator/diagnostics/observability.h"
#include "marvio/estimator/window/triangulation.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

const Window& WindowOf(const Odometry& odometry) { return odometry.sliding_window().window(); }

using Sliding = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(Sliding);

TEST_P(Sliding, RecoversTheTruthWithoutNoiseThroughEachLens) {
  for (const CameraModel model : {CameraModel::kPinhole, CameraModel::kEquidistant,
                                  CameraModel::kUnified, CameraModel::kDoubleSphere}) {
    SCOPED_TRACE(static_cast<int>(model));
    TrialSetup setup(GetParam(), 10);
    setup.believed = setup.simulation.calibration = SimulatedCalibration(GetParam(), model);
    setup.simulation.MakeNoiseless();
    const Trial trial(setup);
    ASSERT_TRUE(trial.HasPoseForEveryFrame());
    EXPECT_LT(Recorded("ate" + std::to_string(static_cast<int>(model)), trial.Ate({6, 10})), 1e-3);
    const TrialFrame& last = trial.frames.back();
    EXPECT_NEAR(last.state().velocity.norm(), last.truth.velocity.norm(), 1e-3);
    EXPECT_LT(last.state().gyro_bias.norm(), 1e-4);
    EXPECT_LT(last.state().accel_bias.norm(), 2e-3);
  }
}

TEST_P(Sliding, KeyframesLeaveAsOldestAndOthersAsSecondNewest) {
  const Trial trial(TrialSetup(GetParam(), 10));
  std::map<Nanoseconds, bool> is_keyframe;
  std::map<Branch, int> counts;
  for (const TrialFrame& frame : trial.Posed()) {
    is_keyframe[frame.state().stamp] = frame.result.keyframe;
    for (const PriorRecord& record : frame.result.priors) {
      const auto left = is_keyframe.find(record.stamp);
      if (left == is_keyframe.end()) continue;
      EXPECT_EQ(record.branch, left->second ? Branch::kMarginOld : Branch::kMarginSecondNew);
      EXPECT_EQ(record.factor_count > 0, left->second);
      ++counts[record.branch];
      is_keyframe.erase(left);
    }
  }
  EXPECT_GT(counts[Branch::kMarginOld], 10);
  EXPECT_GT(counts[Branch::kMarginSecondNew], 10);
  EXPECT_EQ(is_keyframe.size(), WindowOf(*trial.odometry).frames().size());
}

TEST_P(Sliding, IntegratesTheSecondNewestOutOfThePrior) {
  TrialSetup setup(GetParam(), 8);
  setup.options.keyframes.solve_between = true;
  std::optional<BlockId> passing;
  int integrated_out = 0;
  setup.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState& /*truth*/) {
    const Window& window = WindowOf(odometry);
    if (passing) {
      EXPECT_EQ(window.prior()->layout().Find(*passing), nullptr);
      ++integrated_out;
    }
    const BlockId newest = window.frames().back().pose.id();
    const bool in_prior = window.prior() && window.prior()->layout().Find(newest) != nullptr;
    passing = in_prior && !result.keyframe ? std::optional(newest) : std::nullopt;
  };
  EXPECT_LT(Trial(setup).Ate({4, 8}), 0.05);
  EXPECT_GT(integrated_out, 3);
}

TEST_P(Sliding, JoinedImuIntervalsStayShortAtRest) {
  TrialSetup setup(GetParam(), 10);
  setup.simulation.custom_motion = [](const Signal& /*time*/) { return RigPose(); };
  const Trial trial(setup);
  const std::deque<Frame>& frames = WindowOf(*trial.odometry).frames();
  ASSERT_GT(frames.size(), 2);
  EXPECT_LE(frames.size(), setup.options.window.size + 2);
  for (std::size_t i = 1; i < frames.size(); ++i) {
    EXPECT_DOUBLE_EQ(frames[i].imu->seconds(), ToSeconds(frames[i].stamp - frames[i - 1].stamp));
    EXPECT_LT(frames[i].imu->seconds(),
              setup.options.keyframes.max_interval + 1 / setup.simulation.frame_rate);
  }
}

TEST_P(Sliding, AnAdaptiveWindowGrowsWhereTracksArePoor) {
  TrialSetup setup(GetParam(), 24);
  setup.options.window = {.size = 10, .max_size = 16, .adaptive = true, .min_size = 6};
  setup.simulation.shortages = {{{8, 16}, 20}};
  const Trial trial(setup);
  const auto size_at = [&](double seconds) {
    return trial.Posed({seconds, 24}).at(0).result.window_size;
  };
  // The newest frame comes on top of the keyframes, and the oldest leaves one frame late.
  EXPECT_LT(size_at(7.9), 10);
  EXPECT_GE(size_at(15.9), 16);
  EXPECT_LE(size_at(15.9), 16 + 2);
  EXPECT_LT(size_at(23.9), 10);
  EXPECT_LT(trial.Ate(), 0.1);
}

// Seen exactly from every frame, `distance` from where the first camera is at the oldest.
void AddPoint(TrackId track, double distance, const Eigen::Vector3d& direction, Window& window) {
  const CameraPoses poses(window);
  const Eigen::Vector3d point = poses.all().front().position + distance * direction.normalized();
  std::vector<Observation> observations;
  for (const Frame& frame : window.frames()) {
    Observation& seen = observations.emplace_back(Observation{track, frame.id, 0, {}});
    seen.direction = (poses[seen].camera_from_world * (point - poses[seen].position)).normalized();
    seen.measured.pixel = window.calibration().lens(0).Project(seen.direction, nullptr).value();
  }
  window.AddObservations(std::span(observations).last(1));
  window.EditLandmarks([&](Landmark& landmark) {
    if (landmark.track != track) return;
    landmark.observations = observations;
    landmark.has_depth = true;
    PlaceLandmark(poses, 1 / distance, landmark);
  });
}

// As a drone sees the ground that it takes off from, before a distant wall.
TEST(InverseDepthPrior, LetsNoNearPointsStretchThePath) {
  TrialSetup setup(1, 2.2);
  // This lens has a pixel for any direction, if only outside the image.
  setup.simulation.calibration.cameras[0].intrinsics.model = CameraModel::kEquidistant;
  setup.simulation.calibration.cameras[0].intrinsics.distortion = {};
  setup.believed = setup.simulation.calibration;
  setup.simulation.MakeNoiseless();
  Window start = WindowOf(*Trial(setup).odometry);
  ASSERT_NE(start.prior(), nullptr) << "the start is not over";
  const auto length = [](const Window& window) {
    return (window.frames().back().State().position - window.frames()[0].State().position).norm();
  };
  for (int i = 0; i < 60; ++i) AddPoint(-1 - i, 0.1, {std::sin(i), std::cos(i), -2}, start);
  const auto stretch = [&](Window window) {
    const InverseDepthPrior depth_prior =
        InverseDepthPriorFor(window, setup.options.vision, /*scale_is_open=*/true);
    EXPECT_TRUE(Solve(window, {20, 0, Gauge::kAnchored, depth_prior, true}).usable);
    return std::abs(length(window) / length(start) - 1);
  };
  EXPECT_GT(Recorded("under_the_full_pull", stretch(start)), 0.02);
  Triangulate(start);
  EXPECT_LT(Recorded("stretch", stretch(start)), 0.001);
}

// The covariance comes from this information. If cameras and IMU were linearized at different
// points in it, they would disagree about which way yaw turns, and seem to observe it.
TEST_P(Sliding, TheSolversInformationSaysNothingOfYaw) {
  Window window = WindowOf(*Trial(TrialSetup(GetParam(), 7)).odometry);
  Block& newest = window.BlockOf(window.frames().back().pose.id());
  newest.FreeLinearizationPoint();
  newest.data()[0] += 0.02;
  window.Refresh();
  const Window start = window;
  const InverseDepthPrior depth_prior{window.typical_inverse_depth(), 1, 0};
  const SolveSummary summary = Solve(window, {.max_iterations = 1, .depth_prior = depth_prior});
  ASSERT_TRUE(summary.usable);
  const Information information = WithoutAnchor(summary.information);
  const Eigen::MatrixXd gauge = GaugeDirections(start, information.layout);
  EXPECT_LT((information.hessian * gauge).norm(), 1e-12 * information.hessian.norm());
}

// The first pose puts the window into the output's world, which must not leave them behind.
TEST_P(Sliding, StrictFirstEstimatesLieInTheWindowsWorld) {
  TrialSetup setup(GetParam(), 20);
  setup.options.prior.linearization = Linearization::kStrictFej;
  setup.options.imu.max_dead_reckoning = 1;
  setup.simulation.shortages = {{{8, 10}, 0}};
  double furthest = 0;
  setup.on_result = [&](Odometry& odometry, const FrameResult& /*result*/,
                        const NavState& /*truth*/) {
    for (const Frame& frame : WindowOf(odometry).frames()) {
      const Block first = frame.pose.AtLinearizationPoint();
      furthest = std::max(furthest, (PositionOf(first.data()) - frame.State().position).norm());
    }
  };
  const Trial trial(setup);
  EXPECT_EQ(trial.Restarts(), 1);
  EXPECT_LT(Recorded("furthest", furthest), 0.3);
  EXPECT_LT(Recorded("ate", trial.Ate({14, 20})), 0.05);
}

}  // namespace
}  // namespace marvio
