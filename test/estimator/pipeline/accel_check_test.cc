// An accelerometer with other axes or another unit, given to the library.

#include "marvio/estimator/pipeline/accel_check.h"

#include <gmock/gmock.h>

#include "test/estimator/trial.h"

namespace marvio {
namespace {

using WrongAccelerometer = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(WrongAccelerometer);

Trial FlightWithReadingsTimes(const Eigen::Matrix3d& spoil, int cameras, double duration) {
  TrialSetup setup(cameras, duration);
  setup.filter = [spoil](SimulatedFrame& frame) {
    for (ImuSample& sample : frame.imu) sample.accel = spoil * sample.accel;
    return true;
  };
  return Trial(setup);
}

std::vector<std::string> WarningsOfTheAccelerometer(const Trial& trial) {
  std::vector<std::string> warnings;
  for (const TrialFrame& frame : trial.frames) {
    for (const std::string& warning : frame.result.warnings) {
      if (warning.starts_with("the accelerometer")) warnings.push_back(warning);
    }
  }
  return warnings;
}

// -1 if there is no such frame.
double LastTracking(const Trial& trial) {
  const auto last = std::ranges::find_last(trial.frames, Health::kTracking, &TrialFrame::health);
  return last.empty() ? -1 : last.front().seconds;
}

TEST_P(WrongAccelerometer, WithTheOppositeSignEndsTrackingAndIsNamedOnce) {
  const Trial trial = FlightWithReadingsTimes(-Eigen::Matrix3d::Identity(), GetParam(), 12);
  EXPECT_LT(Recorded("last_tracking", LastTracking(trial)), 5);
  EXPECT_THAT(WarningsOfTheAccelerometer(trial),
              testing::ElementsAre(testing::HasSubstr("(-x, -y, -z)")));
}

TEST_P(WrongAccelerometer, WithTwoAxesSwappedEndsTrackingAndIsNamedOnce) {
  const Trial trial =
      FlightWithReadingsTimes(Eigen::Matrix3d{{1, 0, 0}, {0, 0, 1}, {0, 1, 0}}, GetParam(), 12);
  EXPECT_LT(Recorded("last_tracking", LastTracking(trial)), 5);
  EXPECT_THAT(WarningsOfTheAccelerometer(trial),
              testing::ElementsAre(testing::HasSubstr("(x, z, y)")));
}

TEST_P(WrongAccelerometer, InGIsNeverTracking) {
  const Trial trial = FlightWithReadingsTimes(Eigen::Matrix3d::Identity() / 9.81, GetParam(), 4);
  EXPECT_EQ(LastTracking(trial), -1);
  EXPECT_THAT(WarningsOfTheAccelerometer(trial), testing::ElementsAre(testing::HasSubstr("m/s^2")));
}

TEST(AccelCheck, TakesAShortFallForNoFaultAndALastingLackOfGravityForOne) {
  AccelCheck check(SimulationOptions().calibration, 9.81);
  const auto health_after = [&](double seconds, double reading) {
    const ImuStep step{.duration = ToNanoseconds(seconds), .accel = {0, 0, reading}};
    check.AddSteps({&step, 1});
    FrameResult result;
    result.health = Health::kTracking;
    check.Qualify(result);
    return result.health;
  };
  EXPECT_EQ(health_after(0.2, 0), Health::kTracking);
  EXPECT_EQ(health_after(0.2, 0), Health::kInitializing);
  EXPECT_EQ(health_after(2, 9.81), Health::kTracking);
  EXPECT_EQ(health_after(1, 0), Health::kTracking);
  EXPECT_EQ(health_after(2, 1000), Health::kInitializing);
}

// A turned camera and turned axes look alike as long as the rig only travels.
TEST(SoundAccelerometer, IsNotBlamedForACameraWhoseRotationIsNotKnownYet) {
  TrialSetup setup(2, 12);
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.x = 0.4 * Sin(1.9 * time);
    pose.y = 0.5 * Sin(2.3 * time);
    pose.z = 0.2 * Sin(3.1 * time);
    return pose;
  };
  setup.believed = setup.simulation.calibration;
  const Eigen::Isometry3d first_from_imu = setup.believed->cameras[0].imu_from_camera.inverse();
  for (RigCamera& camera : setup.believed->cameras) {
    camera.imu_from_camera = first_from_imu * camera.imu_from_camera;
  }
  setup.believed->cameras[0].imu_from_camera.setIdentity();
  EXPECT_THAT(WarningsOfTheAccelerometer(Trial(setup)), testing::IsEmpty());
}

}  // namespace
}  // namespace marvio
