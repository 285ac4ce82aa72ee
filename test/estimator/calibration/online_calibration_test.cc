// What whole runs learn of their sensors under the default options.

#include <gmock/gmock.h>

#include "test/estimator/trial.h"

namespace marvio {
namespace {

using OnlineCalibration = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(OnlineCalibration);

TrialSetup BelievingTheNominal(int cameras, double duration) {
  TrialSetup setup(cameras, duration);
  setup.believed = setup.simulation.calibration;
  return setup;
}

void ExpectHonestPath(const Trial& trial) {
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_LT(Recorded("ate", trial.Ate({8, 1e9})), 0.05);
  EXPECT_LT(Recorded("worst_sigmas", trial.WorstErrorInSigmas()), 5);
}

TEST_P(OnlineCalibration, MendsAFocalLengthAndFindsARollingShutter) {
  TrialSetup setup = BelievingTheNominal(GetParam(), 25);
  setup.simulation.calibration.readout = 0.025;
  for (RigCamera& camera : setup.believed->cameras) {
    camera.intrinsics.fx *= 1.03;
    camera.intrinsics.fy *= 1.03;
  }
  const Trial trial(setup);
  const Calibration found = trial.odometry->CurrentCalibration();
  EXPECT_NEAR(found.readout.value(), 0.025, 0.001);
  EXPECT_NEAR(
      found.cameras[0].intrinsics.fx / setup.simulation.calibration.cameras[0].intrinsics.fx, 1,
      0.002);
  ExpectHonestPath(trial);
}

// In pixels, towards the rim of the image.
double LensError(const CameraIntrinsics& truth, const CameraIntrinsics& other) {
  const Eigen::Vector2d pixel(0.85 * truth.width, 0.6 * truth.height);
  const Eigen::Vector3d direction = MakeCamera(truth)->Unproject(pixel).value();
  return (MakeCamera(other)->Project(direction, nullptr).value() - pixel).norm();
}

TEST(LensCalibration, MendsExtendedUnifiedFieldOfViewAndRationalLenses) {
  for (const Calibration& truth :
       {SimulatedCalibration(1, CameraModel::kExtendedUnified),
        SimulatedCalibration(1, CameraModel::kFieldOfView), SimulatedRationalCalibration()}) {
    const CameraIntrinsics& lens = truth.cameras[0].intrinsics;
    SCOPED_TRACE(static_cast<int>(lens.model));
    TrialSetup setup(1, 25);
    setup.believed = setup.simulation.calibration = truth;
    auto packed = PackIntrinsics(lens);
    packed[4] += 0.02;
    const CameraIntrinsics given = UnpackIntrinsics(lens, packed.data());
    setup.believed->cameras[0].intrinsics = given;
    const Trial trial(setup);
    const CameraIntrinsics found = trial.odometry->CurrentCalibration().cameras[0].intrinsics;
    EXPECT_LT(LensError(lens, found), 0.4 * LensError(lens, given));
    ExpectHonestPath(trial);
  }
}

TEST_P(OnlineCalibration, FindsTheGyroscopesScaleAndAGlobalShutter) {
  TrialSetup setup = BelievingTheNominal(GetParam(), 25);
  setup.simulation.calibration.imu_intrinsics.gyro *= 1.02;
  const Trial trial(setup);
  const Calibration found = trial.odometry->CurrentCalibration();
  EXPECT_NEAR(found.imu_intrinsics.gyro.trace() / 3, 1.02, 0.003);
  EXPECT_NEAR(found.readout.value(), 0, 0.001);
  ExpectHonestPath(trial);
}

TEST(StereoCalibration, MendsABaselineThatIsTenPercentOff) {
  TrialSetup setup = BelievingTheNominal(2, 20);
  const auto baseline = [](const Calibration& calibration) -> Eigen::Vector3d {
    return calibration.cameras[1].imu_from_camera.translation() -
           calibration.cameras[0].imu_from_camera.translation();
  };
  const Eigen::Vector3d truth = baseline(setup.simulation.calibration);
  setup.believed->cameras[1].imu_from_camera.translation() += 0.1 * truth;
  EXPECT_NEAR(baseline(Trial(setup).odometry->CurrentCalibration()).norm() / truth.norm(), 1,
              0.015);
}

// Whether the file is far too hopeful or inflated, the same noise comes out.
TEST_P(OnlineCalibration, LearnsTheNoiseWhateverTheFileSays) {
  constexpr ImuNoise kShaking{.gyro_density = 1.5e-3, .accel_density = 0.05};
  for (const double factor : {1, 100}) {
    SCOPED_TRACE(factor);
    TrialSetup setup = BelievingTheNominal(GetParam(), 20);
    setup.simulation.calibration.imu_noise = kShaking;
    setup.simulation.pixel_noise = 0.6;
    setup.believed->imu_noise.gyro_density *= factor;
    setup.believed->imu_noise.accel_density *= factor;
    const FrameResult last = Trial(setup).frames.back().result;
    EXPECT_NEAR(std::log(last.imu_noise.gyro_density / kShaking.gyro_density), 0, 0.4);
    EXPECT_NEAR(std::log(last.imu_noise.accel_density / kShaking.accel_density), 0, 0.4);
    EXPECT_NEAR(last.pixel_noise, 0.6, 0.12);
  }
}

TEST(LearnedNoise, StaysAsAFactorSetsIt) {
  TrialSetup setup(1, 8);
  setup.options.imu.accel_noise_factor = 40;
  EXPECT_DOUBLE_EQ(Trial(setup).frames.back().result.imu_noise.accel_density,
                   40 * setup.simulation.calibration.imu_noise.accel_density);
}

TEST_P(OnlineCalibration, TakesUnevenStampsOfEvenExposuresForErrors) {
  TrialSetup setup(GetParam(), 20);
  setup.filter = [count = 0](SimulatedFrame& frame) mutable {
    frame.image_stamp += ToNanoseconds(0.003 * std::sin(2.4 * ++count));
    return true;
  };
  const Trial trial(setup);
  const auto& parameters = *trial.frames.back().result.calibration;
  EXPECT_NEAR(std::ranges::find(parameters, "jitter_share", &CalibrationParameter::name)->value, 1,
              0.15);
  ExpectHonestPath(trial);
}

// A ground robot turns about one axis only, and keeps its height.
TEST_P(OnlineCalibration, StaysWithinItsSigmasOnALevelFloor) {
  TrialSetup setup(GetParam(), 90);
  setup.simulation.custom_motion = [flight =
                                        MakeMotion(MotionKind::kFlight, 1)](const Signal& time) {
    RigPose pose = flight(time);
    pose.z = pose.pitch = pose.roll = 0;
    return pose;
  };
  const Trial trial(setup);
  for (const CalibrationParameter& parameter : *trial.frames.back().result.calibration) {
    EXPECT_LT(std::abs(parameter.value - parameter.given), 4.5 * parameter.sigma) << parameter.name;
    EXPECT_LT(std::abs(parameter.value - parameter.given), 2 * parameter.given_sigma)
        << parameter.name;
  }
}

}  // namespace
}  // namespace marvio
