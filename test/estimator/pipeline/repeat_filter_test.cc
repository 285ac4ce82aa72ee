// Odometry on video that freezes or repeats.

#include <algorithm>

#include "test/estimator/trial.h"

namespace marvio {
namespace {

// While `repeats`, the cameras from `first_camera` on give what they gave last.
FrameFilter Repeating(const std::function<bool(double seconds)>& repeats, int first_camera = 0) {
  return [=, last = SimulatedFrame()](SimulatedFrame& frame) mutable {
    if (repeats(SecondsOf(frame.image_stamp))) {
      const auto is_frozen = [&](const auto& each) { return each.camera >= first_camera; };
      std::erase_if(frame.observations, is_frozen);
      std::ranges::copy_if(last.observations, std::back_inserter(frame.observations), is_frozen);
      std::ranges::stable_sort(frame.observations, {}, &FeatureObservation::track);
      frame.images = last.images;
    }
    last = frame;
    return true;
  };
}

FrameFilter FrozenDuring(TimeSpan span, int first_camera = 0) {
  return Repeating([span](double seconds) { return span.Contains(seconds); }, first_camera);
}

void ExpectHealth(const Trial& trial, TimeSpan span, Health health) {
  ASSERT_FALSE(trial.Posed(span).empty());
  for (const TrialFrame& frame : trial.Posed(span)) {
    ASSERT_EQ(frame.health(), health) << frame.seconds;
  }
}

int CountWarnings(const Trial& trial) {
  int count = 0;
  for (const TrialFrame& frame : trial.frames) {
    for (const std::string& warning : frame.result.warnings) {
      count += warning.find("repeats") != std::string::npos ? 1 : 0;
    }
  }
  return count;
}

using FrozenVideo = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(FrozenVideo);

TEST_P(FrozenVideo, IsBridgedByTheImu) {
  TrialSetup setup(GetParam(), 10);
  setup.filter = FrozenDuring({6, 7});
  const Trial trial(setup);
  EXPECT_EQ(trial.Restarts(), 0);
  ExpectHealth(trial, {6.5, 6.99}, Health::kImuOnly);
  ExpectHealth(trial, {8, 10}, Health::kTracking);
  EXPECT_LT(trial.Ate({4, 10}), 0.05);
  EXPECT_EQ(CountWarnings(trial), GetParam());
}

TEST_P(FrozenVideo, ThatRepeatsEverySecondFrameKeepsTracking) {
  TrialSetup setup(GetParam(), 8);
  setup.filter = Repeating([](double seconds) { return std::lround(20 * seconds) % 2 == 1; });
  const Trial trial(setup);
  EXPECT_EQ(trial.Restarts(), 0);
  ExpectHealth(trial, {6, 8}, Health::kTracking);
  EXPECT_LT(trial.Ate({4, 8}), 0.05);
}

TEST_P(FrozenVideo, IsBelievedOnlyUntilTheRigMoves) {
  TrialSetup setup(GetParam(), 5, MotionKind::kFromRest);
  setup.filter = FrozenDuring({1, 5});
  const Trial trial(setup);
  EXPECT_EQ(trial.Restarts(), 0);
  ExpectHealth(trial, {1, 3}, Health::kTracking);
  ExpectHealth(trial, {4.2, 5}, Health::kImuOnly);
  EXPECT_LT(trial.WorstErrorInSigmas(), 4);
}

TEST_P(FrozenVideo, IsNotSeenInNoiselessRestAfterAFlight) {
  for (const bool has_noiseless_imu : {true, false}) {
    TrialSetup setup(GetParam(), 19, MotionKind::kLongRest);
    setup.believed = setup.simulation.calibration;
    if (has_noiseless_imu) setup.simulation.MakeNoiseless();
    setup.simulation.pixel_noise = 0;
    setup.simulation.track_loss = 0;
    const Trial trial(setup);
    ExpectHealth(trial, {10, 19}, Health::kTracking);
    EXPECT_TRUE(trial.frames.back().result.at_rest);
    EXPECT_EQ(CountWarnings(trial), 0);
  }
}

TEST(FrozenCamera, IsNotTakenForRestAtASteadySpeed) {
  TrialSetup setup(2, 4, MotionKind::kConstantVelocity);
  setup.filter = FrozenDuring({2, 4});
  ExpectHealth(Trial(setup), {2.5, 4}, Health::kImuOnly);
}

TEST(FrozenCamera, LeavesTheOtherOfAPairToTrack) {
  TrialSetup setup(2, 6);
  setup.filter = FrozenDuring({2, 6}, 1);
  const Trial trial(setup);
  ExpectHealth(trial, {2, 6}, Health::kTracking);
  EXPECT_LT(trial.Ate(), 0.05);
  EXPECT_EQ(CountWarnings(trial), 1);
}

TEST(FrozenCamera, HasItsTracksResumeInTheNextImage) {
  TrialSetup setup(2, 2.5);
  setup.simulation.render = true;
  setup.filter = FrozenDuring({1.49, 1.99});
  std::vector<TrackId> before;
  int resumed = 0;
  setup.on_result = [&](Odometry&, const FrameResult& result, const NavState&) {
    const double seconds = SecondsOf(result.image_stamp);
    EXPECT_EQ(result.observations.empty(), seconds > 1.49 && seconds < 1.99) << seconds;
    for (const FeatureObservation& each : result.observations) {
      if (seconds < 1.49) before.push_back(each.track);
      if (seconds > 2.42 && each.camera == 0) resumed += std::ranges::count(before, each.track) > 0;
    }
  };
  EXPECT_EQ(Trial(setup).Restarts(), 0);
  EXPECT_GT(resumed, 20);
}

}  // namespace
}  // namespace marvio
