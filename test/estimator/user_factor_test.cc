#include "marvio/estimator/observability.h"
#include "marvio/estimator/sliding_window.h"
#include "marvio/marginalization/spectrum.h"
#include "marvio/tools/verify/simulated_leg.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

constexpr double kWalkingSpeed = 0.4;

TrialSetup SteadyWalk(double duration) {
  TrialSetup setup(1, duration);
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.y = kWalkingSpeed * time - 2.5;
    return pose;
  };
  return setup;
}

// The number of directions in which the window holds no information. It is solved to the end first,
// since the least bend left in the path would count as acceleration.
int Nullity(const SlidingWindow& sliding) {
  Window window = sliding.window();
  EXPECT_TRUE(Solve(window, {20, 0, Gauge::kAnchored, sliding.Pull(), true}).usable);
  const Information information = WithoutAnchor(StateInformation(window, {}));
  return information.layout.dimension() - ScaledSpectrum(information.hessian).rank();
}

void ExpectFreeGauge(const Window& window) {
  EXPECT_LT(AnalyzeSpectrum(window, {}).gauge_leak, 1e-12);
}

TEST(ContactFactor, RaisesTheRankAtConstantVelocityAndLeavesTheGaugeFree) {
  TrialSetup setup = SteadyWalk(4);
  setup.believed = setup.simulation.calibration;
  setup.simulation.MakeNoiseless();
  const Trial trial(setup);
  const SlidingWindow& sliding = trial.odometry->sliding_window();
  EXPECT_EQ(Nullity(sliding), kGaugeSize + 1) << "the scale is free too";

  SimulatedLeg leg;
  for (const TrialFrame& frame : trial.frames) {
    leg.Measure(frame.result, frame.truth, *trial.odometry);
  }
  EXPECT_EQ(Nullity(sliding), kGaugeSize);
  ExpectFreeGauge(sliding.window());
}

TEST(ContactFactor, GivesTheScaleAndIsMarginalizedLikeAnyOther) {
  TrialSetup setup = SteadyWalk(12);
  EXPECT_EQ(Trial(setup).frames.back().result.health, Health::kInitializing);

  SimulatedLeg leg;
  std::size_t added = 0;
  setup.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState& truth) {
    // Once the foot is no longer heard from, what it said lives on in the prior alone.
    if (SecondsOf(result.image_stamp) < 7) added += leg.Measure(result, truth, odometry) ? 1 : 0;
  };
  const Trial trial(setup);
  std::size_t absorbed = 0;
  for (const TrialFrame& frame : trial.frames) {
    for (const PriorRecord& record : frame.result.priors) {
      absorbed += record.chi_square[static_cast<std::size_t>(FactorKind::kUser)] ? 1 : 0;
    }
  }
  const Window& window = trial.odometry->sliding_window().window();
  EXPECT_GT(added, 10);
  EXPECT_EQ(absorbed, added);
  EXPECT_TRUE(window.constraints.empty());
  ExpectFreeGauge(window);
  EXPECT_EQ(trial.frames.back().result.health, Health::kTracking);
  EXPECT_NEAR(Recorded("speed", trial.frames.back().state().velocity.norm()), kWalkingSpeed, 0.02);
}

TEST(UserFactor, MustFitKeyframesOfTheWindow) {
  const Trial trial(TrialSetup(2, 6));
  Odometry& odometry = *trial.odometry;
  const Window& window = odometry.sliding_window().window();
  const Nanoseconds keyframe = window.frames[1].image_stamp;
  const auto cost = std::make_shared<ceres::AutoDiffCostFunction<example::FootSlip, 3, 7, 7>>(
      new example::FootSlip{Eigen::Vector3d::Zero(), Eigen::Vector3d::Zero(), 1});
  const StateRef pose{window.frames[0].image_stamp};

  EXPECT_EQ(odometry.AddFactor({cost, nullptr, {pose, {kSimulationStart}}}), InputStatus::kTooLate);
  EXPECT_EQ(odometry.AddFactor({cost, nullptr, {pose, {keyframe + 1}}}), InputStatus::kTooLate);
  const std::vector<UserFactor> malformed = {
      {nullptr, nullptr, {pose}},
      {cost, nullptr, {pose}},
      {cost, nullptr, {pose, pose}},
      {cost, nullptr, {pose, {keyframe, StatePart::kMotion}}}};
  for (const UserFactor& factor : malformed) {
    EXPECT_THROW(odometry.AddFactor(factor), std::invalid_argument);
  }
  EXPECT_TRUE(window.constraints.empty());
  EXPECT_EQ(odometry.AddFactor({cost, nullptr, {pose, {keyframe}}}), InputStatus::kAccepted);
  EXPECT_EQ(window.constraints.size(), 1);
}

}  // namespace
}  // namespace marvio
