// Faults of the sensors, and starts that are hard, each under the default options.

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/tools/simulator/faults.h"
#include "marvio/tools/verify/campaign.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

using Trouble = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(Trouble);

constexpr double kFaultAt = 7;  // s

void ExpectToRideThrough(const TrialSetup& setup, double largest_ate = 0.06) {
  const Trial trial(setup);
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_EQ(trial.frames.back().health(), Health::kTracking);
  EXPECT_LT(Recorded("ate", trial.Ate()), largest_ate);
  EXPECT_LT(Recorded("worst_sigmas", trial.WorstErrorInSigmas()), kMostTrackingSigmas);
}

// Adds to the IMU's readings for a moment, as smoothly as real motion.
FrameFilter SmoothError(const Eigen::Vector3d& gyro, const Eigen::Vector3d& accel) {
  return [=](SimulatedFrame& frame) {
    for (ImuSample& sample : frame.imu) {
      const double share = std::exp(-std::pow((SecondsOf(sample.stamp) - kFaultAt) / 0.06, 2));
      sample.gyro += share * gyro;
      sample.accel += share * accel;
    }
    return true;
  };
}

TEST_P(Trouble, AKnock) {
  TrialSetup setup(GetParam(), 12);
  setup.filter = Knock({kFaultAt, kFaultAt + 0.03}, {0, 1.2, 0});
  ExpectToRideThrough(setup);
}

TEST_P(Trouble, AClippedGyroscope) {
  TrialSetup setup(GetParam(), 12);
  setup.simulation.custom_motion =
      WithSwing(setup.simulation.RigMotion(), {kFaultAt, kFaultAt + 0.2}, 4);
  setup.filter = ClipGyroscope(2.2);
  ExpectToRideThrough(setup);
}

TEST_P(Trouble, AnImuFaultThatOnlyTheImagesShow) {
  TrialSetup setup(GetParam(), 12);
  setup.filter = SmoothError({0.5, 0, 0}, {0, 0, 0});
  ExpectToRideThrough(setup);
  setup.filter = SmoothError({0, 0, 0}, {0, 6, 0});
  ExpectToRideThrough(setup, 0.1);
}

TEST_P(Trouble, AStepOfTheClockThatItsStampsDoNotShow) {
  TrialSetup setup(GetParam(), 14);
  setup.filter = StepCameraClock(kFaultAt, 0.05);  // as if one frame had been skipped
  ExpectToRideThrough(setup);
  EXPECT_NEAR(Trial(setup).frames.back().result.time_offset, -0.05, 0.003);
}

TEST_P(Trouble, AQuarterOfBadTracks) {
  TrialSetup setup(GetParam(), 12);
  setup.filter = CorruptTracks({0, 12}, 0.25, setup.simulation);
  ExpectToRideThrough(setup);
}

TEST_P(Trouble, AHugeGyroscopeBias) {
  TrialSetup setup(GetParam(), 10);
  setup.simulation.initial_gyro_bias = {0.3, -0.3, 0.3};
  ExpectToRideThrough(setup);
}

TEST_P(Trouble, AStartAtTwentyFiveMetresASecond) {
  TrialSetup setup(GetParam(), 12);
  setup.simulation.scene_scale = 25;
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.x = 25 * time - 160 + 1.5 * Sin(time);
    pose.y = 0.8 * Sin(1.3 * time);
    pose.yaw = 0.05 * Sin(1.7 * time);
    return pose;
  };
  ExpectToRideThrough(setup, 6);  // of 300 m
}

// Once the offset is learned, older frames are exposed 40 ms after their states, and newer ones on
// time. At speed that is half a metre, but it is no baseline of known length.
TEST(SteadyDrive, DrawsNoScaleFromLearningTheTimeOffset) {
  TrialSetup setup(1, 6);
  setup.simulation.scene_scale = 12;
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.x = 12 * time - 60;
    pose.yaw = 0.08 * Sin(4 * time);
    pose.pitch = 0.04 * Sin(5 * time);
    return pose;
  };
  setup.believed = setup.simulation.calibration;
  setup.believed->time_offset -= 0.04;
  const Trial trial(setup);
  EXPECT_NEAR(trial.frames.back().result.time_offset, setup.simulation.calibration.time_offset,
              0.003);
  for (const TrialFrame& frame : trial.frames) {
    ASSERT_NE(frame.health(), Health::kTracking) << frame.seconds;
  }
}

// At 0.1 m/s towards a wall 25 m away, features move by a tenth of a pixel between keyframes.
TEST(Creeping, IsNoRestAndKeepsItsScale) {
  TrialSetup setup(1, 25);
  setup.simulation.scene_scale = 3;
  setup.simulation.pixel_noise = 0.1;
  setup.simulation.track_loss = 0.002;
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.x = 0.1 * SmoothRamp(time, 2, 3.5);
    return pose;
  };
  const Trial trial(setup);
  for (const TrialFrame& frame : trial.Posed({4, 25})) {
    ASSERT_FALSE(frame.result.at_rest) << frame.seconds;
  }
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_NEAR(trial.frames.back().state().velocity.norm(), 0.1, 0.04);
}

// The same flight, then a slow drift, with two values of keyframes.parallax.
TEST(SlowRig, GetsAWindowThatSpansTheParallaxAskedFor) {
  const auto span_with = [](double parallax) {
    TrialSetup setup(1, 24);
    setup.options.keyframes.parallax = parallax;
    setup.simulation.frame_rate = 10;
    setup.simulation.track_loss = 0.002;
    setup.simulation.custom_motion = [flight = setup.simulation.RigMotion()](const Signal& time) {
      return flight(time - 0.97 * SmoothRamp(time, 6, 8));
    };
    return Trial(setup).odometry->sliding_window().window().Span();
  };
  EXPECT_LT(span_with(2), 4);
  EXPECT_GT(span_with(15), 5.5);
}

// About two runs in a thousand fail, so a few must all hold.
TEST(Campaign, HoldsInItsFirstRuns) {
  for (std::uint64_t seed = 1; seed <= 24; ++seed) {
    const CampaignRun run =
        MeasureCampaignRun(DrawCampaignRun(seed, CampaignOptions().duration), {});
    EXPECT_FALSE(run.IsLost() || run.IsOverconfident()) << run.draw.Summary();
    EXPECT_EQ(run.exception, "");
  }
}

}  // namespace
}  // namespace marvio
