#include "marvio/tools/simulator/simulation.h"

#include <gtest/gtest.h>

#include <map>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {
namespace {

std::vector<SimulatedFrame> AllFrames(const SimulationOptions& options) {
  Simulation simulation(options);
  std::vector<SimulatedFrame> frames;
  while (auto frame = simulation.NextFrame()) frames.push_back(std::move(*frame));
  return frames;
}

class EveryMotion : public testing::TestWithParam<int> {};

TEST_P(EveryMotion, ImuSignalsAreTheDerivativesOfTheTruth) {
  SimulationOptions options;
  options.motion = static_cast<MotionKind>(GetParam());
  options.MakeNoiseless();
  options.imu_rate = 13;
  SimulatedImu imu(options);
  constexpr double kStep = 1e-5;
  for (int i = 0; i < 13 * 80; ++i) {
    const ImuSample sample = imu.Next();
    const NavState before = imu.StateAt(sample.stamp - ToNanoseconds(kStep / 2));
    const NavState now = imu.StateAt(sample.stamp);
    const NavState after = imu.StateAt(sample.stamp + ToNanoseconds(kStep / 2));
    const Eigen::Vector3d acceleration =
        now.world_from_imu * sample.accel - Eigen::Vector3d(0, 0, options.gravity);
    const Eigen::Vector3d turn = Log(before.world_from_imu.conjugate() * after.world_from_imu);
    ASSERT_LT(((after.position - before.position) / kStep - now.velocity).norm(), 1e-6);
    ASSERT_LT(((after.velocity - before.velocity) / kStep - acceleration).norm(), 1e-4);
    ASSERT_LT((turn / kStep - sample.gyro).norm(), 1e-6);
  }
}

TEST_P(EveryMotion, StaysClearOfTheScene) {
  SimulationOptions options;
  options.motion = static_cast<MotionKind>(GetParam());
  options.duration = PlatformOf(options.motion) == Platform::kHandheld ? 3600 : 200;
  for (options.seed = 1; options.seed <= 5; ++options.seed) {
    const Motion motion = options.RigMotion();
    const std::vector<Eigen::AlignedBox3d> room = BuildScene(options).boxes;
    for (int second = 0; second < options.duration; ++second) {
      const RigPose pose = motion(second);
      const Eigen::Vector3d position(pose.x.value, pose.y.value, pose.z.value);
      ASSERT_TRUE(room[0].contains(position));
      for (std::size_t i = 1; i < room.size(); ++i) {
        ASSERT_GT(room[i].exteriorDistance(position), 0.5);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Simulation, EveryMotion, testing::Range<int>(0, kMotionNames.size()),
                         [](const auto& test) { return kMotionNames[test.param]; });

TEST(Simulation, NamedMotionsDoWhatTheySay) {
  const auto at = [](MotionKind kind, double seconds) {
    return MakeMotion(kind, 1)(Signal::Time(seconds));
  };
  const auto speed = [](const RigPose& pose) {
    return std::hypot(pose.x.rate, pose.y.rate, pose.z.rate);
  };
  EXPECT_GT(speed(at(MotionKind::kFlight, 0)), 0.5);
  EXPECT_EQ(speed(at(MotionKind::kFromRest, 2.9)), 0);
  EXPECT_EQ(speed(at(MotionKind::kLongRest, 12.1)), 0);
  EXPECT_EQ(speed(at(MotionKind::kLongRest, 71.9)), 0);
  EXPECT_GT(speed(at(MotionKind::kLongRest, 75)), 0.3);
  EXPECT_NEAR(speed(at(MotionKind::kConstantVelocity, 5)), 0.5, 1e-12);
  EXPECT_EQ(speed(at(MotionKind::kPureRotation, 5)), 0);
  EXPECT_NE(at(MotionKind::kPureRotation, 5).yaw.rate, 0);
  EXPECT_NEAR(at(MotionKind::kStraight, 9).y.rate, 0, 1e-12);
  EXPECT_GT(at(MotionKind::kSharpTurns, 20.6).yaw.rate, 2.5);
}

TEST(Simulation, ImuNoiseHasTheGivenDensities) {
  SimulationOptions options;
  options.imu_rate = 1000;
  SimulatedImu noisy(options);
  const ImuNoise expected = options.calibration.imu_noise;
  options.MakeNoiseless();
  SimulatedImu exact(options);

  constexpr int kSamples = 10000;
  Eigen::Array4d squares = Eigen::Array4d::Zero();
  for (int i = 0; i < kSamples; ++i) {
    const ImuSample sample = noisy.Next();
    const ImuSample signal = exact.Next();
    const NavState now = noisy.StateAt(sample.stamp);
    const NavState before = noisy.StateAt(sample.stamp - ToNanoseconds(0.001));
    squares += Eigen::Array4d((sample.gyro - signal.gyro - now.gyro_bias).squaredNorm() / 1000,
                              (sample.accel - signal.accel - now.accel_bias).squaredNorm() / 1000,
                              (now.gyro_bias - before.gyro_bias).squaredNorm() * 1000,
                              (now.accel_bias - before.accel_bias).squaredNorm() * 1000);
  }
  const Eigen::Array4d found = (squares / (3 * kSamples)).sqrt();
  EXPECT_NEAR(found[0] / expected.gyro_density, 1, 0.02);
  EXPECT_NEAR(found[1] / expected.accel_density, 1, 0.02);
  EXPECT_NEAR(found[2] / expected.gyro_random_walk, 1, 0.02);
  EXPECT_NEAR(found[3] / expected.accel_random_walk, 1, 0.02);
  EXPECT_LT(
      (noisy.StateAt(kSimulationStart).accel_bias - SimulationOptions().initial_accel_bias).norm(),
      1e-12);
}

TEST(Simulation, TheImusIntrinsicsUndoItsErrors) {
  SimulationOptions options;
  options.MakeNoiseless();
  SimulatedImu exact(options);
  Random random(1, RandomStream::kSensorErrors);
  ImuIntrinsics& intrinsics = options.calibration.imu_intrinsics;
  for (Eigen::Matrix3d* matrix : {&intrinsics.gyro, &intrinsics.accel, &intrinsics.gyro_by_accel}) {
    *matrix += 0.05 * random.Normal<9>().reshaped(3, 3);
  }
  const Eigen::Vector3d gyro_bias = options.initial_gyro_bias = random.Normal<3>();
  const Eigen::Vector3d accel_bias = options.initial_accel_bias = random.Normal<3>();
  SimulatedImu askew(options);
  for (int i = 0; i < 100; ++i) {
    const ImuSample truth = exact.Next();
    const ImuSample raw = askew.Next();
    const Eigen::Vector3d rate =
        intrinsics.gyro * (raw.gyro - intrinsics.gyro_by_accel * truth.accel - gyro_bias);
    ASSERT_LT((intrinsics.accel * (raw.accel - accel_bias) - truth.accel).norm(), 1e-12);
    ASSERT_LT((rate - truth.gyro).norm(), 1e-12);
  }
}

TEST(Simulation, EachFeatureIsSeenAtItsRowsTimeOnADriftingClock) {
  for (const double readout : {0.03, -0.03}) {
    SimulationOptions options;
    options.calibration = SimulatedCalibration(2);
    options.MakeNoiseless();
    options.duration = 1;
    options.calibration.time_offset = 0.05;
    options.calibration.clock_drift = 0.004;
    options.calibration.readout = readout;
    const auto lens = MakeCamera(options.calibration.cameras[0].intrinsics);
    SimulatedImu imu(options);
    for (const SimulatedFrame& frame : AllFrames(options)) {
      const double middle = 0.05 + 1.004 * ToSeconds(frame.image_stamp - kSimulationStart);
      ASSERT_NEAR(ToSeconds(frame.truth.stamp - kSimulationStart), middle, 1e-9);
      ASSERT_GT(frame.observations.size(), options.max_features);
      for (const FeatureObservation& seen : frame.observations) {
        const double seconds = middle + readout * (seen.pixel.y() / 479 - 0.5);
        const Snapshot then =
            TakeSnapshot(options, imu.StateAt(kSimulationStart + ToNanoseconds(seconds)));
        const auto track = std::ranges::find(frame.tracks, seen.track, &SimulatedTrack::id);
        const Eigen::Vector3d point =
            then.world_from_camera[seen.camera].inverse() * track->position;
        ASSERT_LT((lens->Project(point, nullptr).value() - seen.pixel).norm(), 1e-4);
      }
    }
  }
}

TEST(Simulation, ObservationsAreTruePointsPlusPixelNoise) {
  for (const CameraModel model : {CameraModel::kPinhole, CameraModel::kEquidistant,
                                  CameraModel::kUnified, CameraModel::kDoubleSphere}) {
    SimulationOptions options;
    options.duration = 2;
    options.calibration = SimulatedCalibration(2, model);
    options.calibration.time_offset = 0.012;
    const auto camera = MakeCamera(options.calibration.cameras[0].intrinsics);
    double squares = 0;
    int count = 0;
    for (const SimulatedFrame& frame : AllFrames(options)) {
      ASSERT_EQ(frame.truth.stamp - frame.image_stamp, 12'000'000);
      ASSERT_GE(frame.imu.back().stamp, frame.truth.stamp);
      const Snapshot snapshot = TakeSnapshot(options, frame.truth);
      for (const FeatureObservation& seen : frame.observations) {
        const auto track = std::ranges::find(frame.tracks, seen.track, &SimulatedTrack::id);
        const Eigen::Vector3d point =
            snapshot.world_from_camera[seen.camera].inverse() * track->position;
        squares += (camera->Project(point, nullptr).value() - seen.pixel).squaredNorm();
        ++count;
      }
    }
    EXPECT_GT(count, 40 * 280);
    EXPECT_NEAR(std::sqrt(squares / (2 * count)), options.pixel_noise, 0.01);
  }
}

TEST(Simulation, TracksLastAndNeverComeBack) {
  SimulationOptions options;
  options.shortages = {{{10, 11}, 0}, {{20, 21}, 12}};
  const std::vector<SimulatedFrame> frames = AllFrames(options);
  std::map<TrackId, int> last_seen;
  for (int i = 0; i < std::ssize(frames); ++i) {
    ASSERT_EQ(std::ssize(frames[i].observations), i / 20 == 10 ? 0 : (i / 20 == 20 ? 12 : 150));
    for (const FeatureObservation& seen : frames[i].observations) {
      const auto [entry, is_new] = last_seen.try_emplace(seen.track, i);
      ASSERT_TRUE(is_new || entry->second == i - 1);
      entry->second = i;
    }
  }
  EXPECT_GT(150 * frames.size() / last_seen.size(), 15);  // mean length in frames
}

TEST(Simulation, MovingObjectHoldsAQuarterOfTheFeatures) {
  SimulationOptions options;
  options.duration = 10;
  options.moving_object = {0, 10};
  double share = 0;
  for (const SimulatedFrame& frame : AllFrames(options)) {
    for (const SimulatedTrack& track : frame.tracks) share += track.on_object ? 1.0 / 30000 : 0;
  }
  EXPECT_NEAR(share, 0.25, 0.05);
}

TEST(Simulation, TheSeedDecidesEverything) {
  const auto last_pixel = [](std::uint64_t seed) {
    SimulationOptions options;
    options.seed = seed;
    options.duration = 1;
    return AllFrames(options).back().observations.back().pixel;
  };
  EXPECT_EQ(last_pixel(1), last_pixel(1));
  EXPECT_NE(last_pixel(1), last_pixel(2));
}

TEST(Simulation, RefusesOptionsThatDescribeNoSequence) {
  SimulationOptions options;
  options.imu_rate = 0;
  EXPECT_THROW(Simulation{options}, std::invalid_argument);
}

}  // namespace
}  // namespace marvio
