#include "marvio/tools/simulator/vehicles.h"

#include <gtest/gtest.h>

#include "marvio/tools/simulator/simulation.h"

// EveryMotion in simulation_test.cc checks the IMU's signals and the clearance from the scene.

namespace marvio {
namespace {

double GroundSpeed(const RigPose& pose) { return std::hypot(pose.x.rate, pose.y.rate); }

TEST(Vehicles, KeepToTheirSpeedsAndHeightsWithoutSlipping) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    const Motion car = CarMotion(seed);
    const Motion robot = GroundRobotMotion(seed);
    const Motion drone = SurveyMotion(seed);
    ASSERT_LT(GroundSpeed(car(Signal::Time(0))), 25.001);
    ASSERT_EQ(GroundSpeed(robot(Signal::Time(1.9))), 0);
    for (int second = 4; second < 60; ++second) {
      const Signal time = Signal::Time(second);
      ASSERT_NEAR(GroundSpeed(robot(time)), 0.4, 0.3);
      ASSERT_NEAR(drone(time).z.value, 50, 30.5);
      ASSERT_LT(std::hypot(car(time).x.acceleration, car(time).y.acceleration), 8);
      for (const RigPose& pose : {car(time), robot(time), drone(time)}) {
        ASSERT_NEAR(std::atan2(pose.y.rate, pose.x.rate), pose.yaw.value, 1e-4);
      }
    }
  }
}

TEST(Vehicles, HaveFeaturesAllAlongTheirWay) {
  for (const MotionKind motion :
       {MotionKind::kCar, MotionKind::kGroundRobot, MotionKind::kSurvey}) {
    for (const CameraModel lens : {CameraModel::kPinhole, CameraModel::kEquidistant}) {
      SimulationOptions options;
      options.motion = motion;
      options.calibration = SimulatedCalibration(1, lens);
      options.frame_rate = 2;
      options.duration = 60;
      Simulation simulation(options);
      while (const auto frame = simulation.NextFrame()) {
        ASSERT_GT(frame->tracks.size(), 40) << kMotionNames[static_cast<int>(motion)];
      }
    }
  }
}

TEST(Vehicles, ASurveyDroneLooksDown) {
  SimulationOptions options;
  options.motion = MotionKind::kSurvey;
  const Snapshot snapshot = TakeSnapshot(options, SimulatedImu(options).StateAt(kSimulationStart));
  EXPECT_LT(snapshot.world_from_camera[0].linear()(2, 2), -0.9);
}

}  // namespace
}  // namespace marvio
