// The troubles of a real robot, each under the default options.

#include <numbers>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/frontend/quantile.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

using Robustness = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(Robustness);

void ExpectUnbrokenPath(const Trial& trial) {
  EXPECT_TRUE(trial.HasPoseForEveryFrame());
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_LT(Recorded("ate", trial.Ate()), 0.2);
}

TEST_P(Robustness, BridgesTwoSecondsOfBlackImages) {
  TrialSetup setup(GetParam(), 9);
  setup.simulation.render = true;
  setup.simulation.shortages = {{{5, 7}, 0}};
  const Trial trial(setup);
  ExpectUnbrokenPath(trial);
  EXPECT_EQ(trial.frames.back().result.health, Health::kTracking);
}

TEST_P(Robustness, IgnoresAMovingObjectOverAQuarterOfTheImage) {
  TrialSetup setup(GetParam(), 8);
  setup.simulation.render = true;
  setup.simulation.moving_object = TimeSpan{4, 8};
  ExpectUnbrokenPath(Trial(setup));
}

// No front end stands between the object and the window here.
TEST_P(Robustness, RejectsTracksOnAMovingObject) {
  TrialSetup setup(GetParam(), 20);
  setup.simulation.moving_object = TimeSpan{6, 16};
  ExpectUnbrokenPath(Trial(setup));
}

TEST_P(Robustness, BridgesAGapInTheImu) {
  TrialSetup setup(GetParam(), 15);
  setup.filter = [](SimulatedFrame& frame) {
    std::erase_if(frame.imu, [](const ImuSample& sample) {
      return TimeSpan{8, 8.3}.Contains(SecondsOf(sample.stamp));
    });
    return true;
  };
  const Trial trial(setup);
  EXPECT_EQ(trial.frames.size(), 300);
  ExpectUnbrokenPath(trial);
}

TEST_P(Robustness, DoesWithoutEveryFifthImage) {
  TrialSetup setup(GetParam(), 15);
  setup.filter = [count = 0](SimulatedFrame& /*frame*/) mutable { return ++count % 5 != 0; };
  const Trial trial(setup);
  EXPECT_EQ(trial.frames.size(), 240);
  ExpectUnbrokenPath(trial);
}

TEST_P(Robustness, FindsAClockOffset) {
  for (const double offset : {-0.02, 0.02}) {
    const std::string side = offset < 0 ? "early" : "late";
    SCOPED_TRACE(side);
    TrialSetup setup(GetParam(), 20);
    setup.believed = setup.simulation.calibration;
    setup.simulation.calibration.time_offset = offset;
    const Trial trial(setup);
    const double error = trial.odometry->CurrentCalibration().time_offset - offset;
    EXPECT_LT(Recorded(side + "_error", std::abs(error)), 0.001);
    EXPECT_LT(Recorded(side + "_ate", trial.Ate()), 0.1);
    EXPECT_TRUE(trial.HasPoseForEveryFrame());
  }
}

TEST_P(Robustness, FindsAWrongCameraRotation) {
  TrialSetup setup(GetParam(), 20);
  Calibration believed = setup.simulation.calibration;
  for (RigCamera& camera : believed.cameras) {
    camera.imu_from_camera.prerotate(Exp(3 * kDegree * Eigen::Vector3d(1, -1, 1).normalized()));
  }
  setup.believed = believed;
  const Trial trial(setup);
  const Calibration found = trial.odometry->CurrentCalibration();
  for (int i = 0; i < GetParam(); ++i) {
    const Eigen::Isometry3d error = found.cameras[i].imu_from_camera.inverse() *
                                    setup.simulation.calibration.cameras[i].imu_from_camera;
    EXPECT_LT(Recorded("degrees", Eigen::AngleAxisd(error.linear()).angle() / kDegree), 0.3);
  }
  EXPECT_LT(Recorded("ate", trial.Ate()), 0.15);
  EXPECT_TRUE(trial.HasPoseForEveryFrame());
}

double LargestDrift(const std::vector<TrialFrame>& frames) {
  double drift = 0;
  for (const TrialFrame& frame : frames) {
    drift = std::max(drift, (frame.state().position - frames.front().state().position).norm());
  }
  return drift;
}

TEST_P(Robustness, HoldsStillThroughAMinuteOfRest) {
  const Trial trial(TrialSetup(GetParam(), 80, MotionKind::kLongRest));
  ExpectUnbrokenPath(trial);
  const double drift = LargestDrift(trial.Posed({12, 72}));
  EXPECT_LT(Recorded("drift", drift), 0.01);
  EXPECT_GT(drift, 0) << "rest is a measurement, not frozen output";
  for (const TrialFrame& frame : trial.Posed()) {
    if (frame.truth.velocity.norm() > 0.1) {
      EXPECT_FALSE(frame.result.at_rest) << frame.seconds;
    }
  }
  EXPECT_TRUE(trial.Posed({40, 41}).at(0).result.at_rest);
}

TEST_P(Robustness, StartsAtOnceFromRest) {
  const Trial trial(TrialSetup(GetParam(), 15, MotionKind::kFromRest));
  ExpectUnbrokenPath(trial);
  EXPECT_TRUE(trial.HasPoseForEveryFrame(1));
  EXPECT_LT(Recorded("drift", LargestDrift(trial.Posed({0, 3}))), 0.01);
}

// The distance from the first pose needs no alignment, and is what a false scale gets wrong.
void ExpectNoFalseScale(const Trial& trial) {
  constexpr double kJitter = 0.01;  // m; a pose without parallax wanders so far at any scale
  const std::vector<TrialFrame> frames = trial.Posed();
  ASSERT_FALSE(frames.empty());
  double worst = 0;
  for (const TrialFrame& frame : frames) {
    const double error = (frame.state().position - frames[0].state().position).norm() -
                         (frame.truth.position - frames[0].truth.position).norm();
    worst = std::max(
        worst, (std::abs(error) - kJitter) / std::sqrt(frame.CovarianceAt(kPosition).trace()));
  }
  EXPECT_LT(Recorded("worst_sigmas", worst), 3);
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_EQ(frames.back().result.health, Health::kTracking);
  EXPECT_LT(Recorded("later_ate", trial.Ate({12, 20})), 0.05);
}

// The rest leaves a first estimate at the window's old end, and the ramp alone shows the scale.
// It speeds up to 0.5 m/s within 1.5 s, and goes on steadily.
Trial SetOffFromRest(double accel_noise_factor, int seed) {
  TrialSetup setup(1, 14);
  setup.options.imu.accel_noise_factor = accel_noise_factor;
  setup.simulation.seed = seed;
  setup.simulation.scene_scale = 2;
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.x = 0.5 * SmoothRamp(time, 2, 3.5) - 8;
    return pose;
  };
  return Trial(setup);
}

// The scale's sigma is 4%, so one run can be twice as far off.
TEST(MonoRobustness, FindsTheScaleOfARobotThatSetsOffFromRest) {
  constexpr double kWay = 5.6;
  std::vector<double> errors;
  for (int seed = 1; seed <= 7; ++seed) {
    const Trial trial = SetOffFromRest(8, seed);
    const TrialFrame& last = trial.frames.back();
    EXPECT_LT(trial.WorstErrorInSigmas(), 3) << seed;
    EXPECT_EQ(last.health(), Health::kTracking) << seed;
    EXPECT_LT(last.PositionSigma(), 0.08 * kWay) << seed;
    errors.push_back(std::abs(last.state().position.norm() / kWay - 1));
  }
  EXPECT_LT(Recorded("median", Median(errors)), 0.05);
}

TEST(MonoRobustness, FindsNoScaleInOneRampWithANoisyAccelerometer) {
  const Trial trial = SetOffFromRest(80, 1);
  EXPECT_LT(trial.WorstErrorInSigmas(), 3);
  EXPECT_EQ(trial.frames.back().health(), Health::kInitializing);
}

TEST(MonoRobustness, KeepsItsLandmarksWhileTheScaleIsOpen) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    TrialSetup setup(1, 9, MotionKind::kConstantVelocity);
    setup.simulation.seed = seed;
    const Trial trial(setup);
    ASSERT_TRUE(trial.HasPoseForEveryFrame());
    for (const TrialFrame& frame : trial.Posed()) {
      if (frame.health() == Health::kTracking) break;
      ASSERT_GT(frame.result.landmarks, setup.simulation.max_features / 2) << frame.seconds;
    }
  }
}

TEST(MonoRobustness, ThinsItsWindowOutRatherThanForgetTheFirstPose) {
  TrialSetup setup(1, 16, MotionKind::kConstantVelocity);
  setup.options.window.size = 8;
  setup.options.window.max_size = 14;
  const Trial trial(setup);
  for (const TrialFrame& frame : trial.frames) ASSERT_LE(frame.result.window_size, 17);
  const std::vector<TrialFrame> frames = trial.Posed();
  EXPECT_EQ(frames.back().result.health, Health::kTracking);
  EXPECT_NEAR((frames.back().state().position - frames[0].state().position).norm(),
              (frames.back().truth.position - frames[0].truth.position).norm(), 0.1);
}

TEST_P(Robustness, ClaimsNoScaleAtConstantVelocity) {
  ExpectNoFalseScale(Trial(TrialSetup(GetParam(), 20, MotionKind::kConstantVelocity)));
}

TEST_P(Robustness, ClaimsNoScaleWhileOnlyRotating) {
  ExpectNoFalseScale(Trial(TrialSetup(GetParam(), 20, MotionKind::kPureRotation)));
}

// Neither the images nor the IMU can tell this from rest. Only the velocity can.
TEST_P(Robustness, SteadyMotionPastADistantSceneIsNotRest) {
  TrialSetup setup(GetParam(), 9);
  setup.simulation.scene_scale = 100;
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.y = 0.5 * SmoothRamp(time, 3, 4);
    return pose;
  };
  const Trial trial(setup);
  ASSERT_TRUE(trial.HasPoseForEveryFrame());
  EXPECT_TRUE(trial.Posed({2, 3}).at(0).result.at_rest);
  for (const TrialFrame& frame : trial.Posed({4, 9})) {
    ASSERT_FALSE(frame.result.at_rest) << frame.seconds;
  }
  EXPECT_NEAR(Recorded("speed", trial.frames.back().state().velocity.norm()), 0.5, 0.15);
}

TEST(StereoRobustness, UsesAFrameThatOneCameraLacks) {
  for (const int camera : {0, 1}) {
    SCOPED_TRACE(camera);
    TrialSetup setup(2, 12);
    setup.filter = [camera, count = 0](SimulatedFrame& frame) mutable {
      if (++count % 3 == 0 || TimeSpan{5, 9}.Contains(SecondsOf(frame.image_stamp))) {
        std::erase_if(frame.observations, [&](const auto& seen) { return seen.camera == camera; });
      }
      return true;
    };
    const Trial trial(setup);
    EXPECT_TRUE(trial.HasPoseForEveryFrame());
    EXPECT_LT(trial.Ate(), 0.05);
    for (const TrialFrame& frame : trial.Posed()) {
      ASSERT_EQ(frame.result.health, Health::kTracking) << frame.seconds;
    }
  }
}

}  // namespace
}  // namespace marvio
