#include "marvio/estimator/live_odometry.h"

#include <future>
#include <thread>

#include "marvio/estimator/live/body_frame.h"
#include "marvio/factors/geometry/isometry.h"
#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/simulator/random.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

constexpr int kAllFramesWait = 100000;

std::vector<SimulatedFrame> AllFramesOf(const SimulationOptions& options) {
  Simulation simulation(options);
  std::vector<SimulatedFrame> frames;
  while (auto frame = simulation.NextFrame()) frames.push_back(std::move(*frame));
  return frames;
}

void AddLive(const SimulatedFrame& frame, LiveOdometry& odometry) {
  for (const ImuSample& sample : frame.imu) odometry.AddImu(sample);
  odometry.AddFeatures(frame.image_stamp, frame.observations);
}

std::int64_t CountSamples(std::span<const SimulatedFrame> frames) {
  std::int64_t count = 0;
  for (const SimulatedFrame& frame : frames) count += std::ssize(frame.imu);
  return count;
}

TEST(LiveThreads, DriversOnTheirOwnThreadsGetOdometrysResults) {
  const TrialSetup setup(2, 3);
  const std::vector<SimulatedFrame> frames = AllFramesOf(setup.simulation);
  std::vector<FrameResult> results;
  LiveCallbacks callbacks;
  callbacks.on_result = [&](const FrameResult& result, const auto&) { results.push_back(result); };
  LiveOdometry odometry(setup.simulation.calibration, setup.options, callbacks,
                        {.max_waiting_frames = kAllFramesWait});
  {
    const std::jthread imu([&] {
      for (const SimulatedFrame& frame : frames) {
        for (const ImuSample& sample : frame.imu) odometry.AddImu(sample);
      }
    });
    for (const SimulatedFrame& frame : frames) {
      odometry.AddFeatures(frame.image_stamp, frame.observations);
      EXPECT_EQ(odometry.Status().frames_dropped, 0);
    }
  }
  odometry.Flush();
  const Trial trial(setup);
  ASSERT_EQ(results.size(), trial.frames.size());
  EXPECT_TRUE(Identical(results.back().estimate.value().state, trial.frames.back().state()));
}

TEST(LiveThreads, AStalledConsumerLosesNoSampleAndNoResult) {
  const TrialSetup setup(2, 7);
  const std::vector<SimulatedFrame> frames = AllFramesOf(setup.simulation);
  std::promise<void> release;
  std::vector<FrameResult> results;
  std::optional<LiveState> last;
  LiveCallbacks callbacks;
  callbacks.on_state = [&](const LiveState& state) { last = state; };
  callbacks.on_result = [&](const FrameResult& result, const auto&) {
    results.push_back(result);
    if (results.size() == 30) release.get_future().wait();
  };
  LiveOdometry odometry(setup.simulation.calibration, setup.options, callbacks);
  for (int added = 0; const SimulatedFrame& frame : frames) {
    AddLive(frame, odometry);
    for (++added; odometry.Status().frames < added;) std::this_thread::yield();
  }
  release.set_value();
  odometry.Flush();
  EXPECT_EQ(odometry.Status().imu_samples, CountSamples(frames));
  EXPECT_EQ(results.size(), frames.size());
  EXPECT_TRUE(std::ranges::none_of(results, &FrameResult::restarted));
  EXPECT_EQ(last.value().body.stamp, frames.back().imu.back().stamp);
  EXPECT_EQ(last->reset_counter, 0);
}

TEST(LiveThreads, AnEstimatorThatIsBehindDropsTheOldestFramesAndNoSample) {
  const TrialSetup setup(2, 3);
  const std::vector<SimulatedFrame> frames = AllFramesOf(setup.simulation);
  std::vector<Nanoseconds> stamps;
  LiveCallbacks callbacks;
  callbacks.on_result = [&](const FrameResult& result, const auto&) {
    stamps.push_back(result.image_stamp);
  };
  LiveOdometry odometry(setup.simulation.calibration, setup.options, callbacks);
  for (const SimulatedFrame& frame : std::span(frames).first(50)) {
    AddLive(frame, odometry);
    odometry.Flush();
  }
  // While it is lent, the estimator stands still. These calls would hang if they waited for it.
  odometry.Use([&](Odometry&) {
    for (const SimulatedFrame& frame : std::span(frames).last(10)) AddLive(frame, odometry);
  });
  odometry.Flush();
  EXPECT_EQ(odometry.Status().frames_dropped, 6);
  EXPECT_EQ(odometry.Status().imu_samples, CountSamples(frames));
  ASSERT_EQ(stamps.size(), 54);
  EXPECT_EQ(stamps[50], frames[56].image_stamp);
}

TEST(LiveThreads, StatesFollowTheBodyInNedFromTheFirstPoseAndThenGoStale) {
  TrialSetup setup(2, 5);
  LiveOptions live;
  Simulation simulation(setup.simulation);
  // The simulated IMU has x up, so this body has z down.
  live.frames = {Eigen::Translation3d(0.3, 0.5, -0.2) * Exp({0, -M_PI / 2, 0}), WorldAxes::kNed,
                 Eigen::Translation3d(10, 20, -5) * Exp({0, 0, 1})};
  std::vector<LiveState> states;
  std::optional<LiveState> first;
  LiveCallbacks callbacks;
  callbacks.on_state = [&](const LiveState& state) { states.push_back(state); };
  callbacks.on_result = [&](const FrameResult&, const std::optional<LiveState>& state) {
    if (!first) first = state;
  };
  LiveOdometry odometry(setup.simulation.calibration, setup.options, callbacks, live);
  for (const SimulatedFrame& frame : AllFramesOf(setup.simulation)) {
    if (SecondsOf(frame.image_stamp) < 4) {
      odometry.AddFeatures(frame.image_stamp, frame.observations);
    }
    for (const ImuSample& sample : frame.imu) odometry.AddImu(sample);
    odometry.Flush();
  }
  EXPECT_LT((first.value().body.position - Eigen::Vector3d(10, 20, -5)).norm(), 1e-9);
  const Eigen::Isometry3d world_from_truth =
      WorldFromOdometry(live.frames, simulation.StateAt(first->body.stamp));
  EXPECT_NEAR(world_from_truth.linear()(2, 2), -1, 1e-12);
  const auto pose_at = [&](Nanoseconds stamp) {
    return world_from_truth * IsometryOf(simulation.StateAt(stamp)) * live.frames.imu_from_body;
  };
  ASSERT_GT(states.size(), 600);
  for (const LiveState& state : states) {
    const BodyState& body = state.body;
    const Eigen::Isometry3d pose = pose_at(body.stamp);
    const Eigen::Isometry3d step = pose.inverse() * pose_at(body.stamp + 100'000);
    const Eigen::Array3d sigmas(body.pose_covariance.topLeftCorner<3, 3>().trace(),
                                body.twist_covariance.topLeftCorner<3, 3>().trace(),
                                body.twist_covariance.bottomRightCorner<3, 3>().trace());
    const Eigen::Array3d errors(
        (body.position - pose.translation()).norm(),
        (body.body_velocity - 1e4 * step.translation()).norm(),
        (body.angular_velocity - 1e4 * Log(StateAt(step).world_from_imu)).norm());
    ASSERT_TRUE((errors < 4 * sigmas.sqrt() + 0.005 && sigmas.sqrt() < 0.3).all())
        << errors.transpose() << ", " << sigmas.sqrt().transpose();
  }
  EXPECT_EQ(states[states.size() - 300].health, Health::kTracking);
  EXPECT_EQ(states.back().health, Health::kImuOnly);
  EXPECT_GT(states.back().age, 1);
}

TEST(LiveThreads, ARestartRaisesTheResetCounter) {
  TrialSetup setup(2, 6);
  setup.options.imu.max_dead_reckoning = 0.5;
  setup.simulation.shortages = {{{2, 3.5}, 0}};
  std::vector<int> counters;
  LiveCallbacks callbacks;
  callbacks.on_result = [&](const FrameResult&, const std::optional<LiveState>& state) {
    if (state) counters.push_back(state->reset_counter);
  };
  LiveOdometry odometry(setup.simulation.calibration, setup.options, callbacks,
                        {.max_waiting_frames = kAllFramesWait});
  for (const SimulatedFrame& frame : AllFramesOf(setup.simulation)) AddLive(frame, odometry);
  odometry.Flush();
  EXPECT_EQ(counters.at(10), 0);
  EXPECT_EQ(counters.back(), 2);  // when it was lost, and when it went on
}

TEST(LiveThreads, BadInputThrowsAtOnceAndACallbacksFaultIsKept) {
  const TrialSetup setup(1, 0.2);
  LiveCallbacks callbacks;
  callbacks.on_result = [](const auto&, const auto&) { throw std::runtime_error("no link"); };
  LiveOdometry odometry(setup.simulation.calibration, setup.options, callbacks);
  EXPECT_THROW(odometry.AddImu({0, {NAN, 0, 0}}), std::invalid_argument);
  EXPECT_THROW(odometry.AddImages(0, std::array{cv::Mat(40, 40, CV_8UC1)}), std::invalid_argument);
  EXPECT_THROW(odometry.AddWheelSpeed({0, NAN}), std::invalid_argument);
  for (const SimulatedFrame& frame : AllFramesOf(setup.simulation)) AddLive(frame, odometry);
  odometry.Flush();
  EXPECT_EQ(odometry.Status().error, "no link");
  EXPECT_EQ(odometry.Status().frames, 4);
}

TEST(BodyState, HasTheCovarianceOfItsSamples) {
  Random random(1, RandomStream::kFaults);
  constexpr double kSigma = 1e-3;
  const Estimate imu{{.world_from_imu = Exp({0.3, -1, 2}), .velocity = {1, -2, 0.5}},
                     kSigma * kSigma * StateMatrix::Identity()};
  const TurnRate turn{{0.5, 1, -1}, 0};
  const Eigen::Isometry3d imu_from_body = Eigen::Translation3d(1, -0.5, 2) * Exp({1, 0.2, 0});
  const Eigen::Isometry3d ned = TurnTo(WorldAxes::kNed);
  const BodyState mean = BodyStateOf(imu, turn, ned, imu_from_body);
  constexpr int kDraws = 4000;
  BodyState::Matrix6 pose = BodyState::Matrix6::Zero();
  BodyState::Matrix6 twist = pose;
  for (int i = 0; i < kDraws; ++i) {
    Estimate drawn = imu;
    drawn.state.position += kSigma * random.Normal<3>();
    drawn.state.world_from_imu = Exp(kSigma * random.Normal<3>()) * imu.state.world_from_imu;
    drawn.state.velocity += kSigma * random.Normal<3>();
    const BodyState body =
        BodyStateOf(drawn, {turn.rate - kSigma * random.Normal<3>()}, ned, imu_from_body);
    Eigen::Vector<double, 6> error;
    error << body.position - mean.position,
        Log(body.world_from_body * mean.world_from_body.conjugate());
    pose += error * error.transpose() / kDraws;
    error << body.body_velocity - mean.body_velocity, body.angular_velocity - mean.angular_velocity;
    twist += error * error.transpose() / kDraws;
  }
  EXPECT_TRUE(pose.isApprox(mean.pose_covariance, 0.08));
  EXPECT_TRUE(twist.isApprox(mean.twist_covariance, 0.08));
}

}  // namespace
}  // namespace marvio
