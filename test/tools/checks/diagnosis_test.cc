#include "marvio/tools/checks/diagnosis.h"

#include <gmock/gmock.h>

#include <numbers>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/checks/turn_log.h"
#include "marvio/tools/simulator/simulation.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A simulated flight, whose IMU samples, tracks and calibration a test may spoil.
class FlightCheck : public testing::Test {
 protected:
  FlightCheck() { Fly({}); }

  void Fly(SimulationOptions options, double duration = 10) {
    options.duration = duration;
    options.pixel_noise = 0.2;
    calibration_ = options.calibration;
    imu_.clear();
    frames_.clear();
    for (Simulation simulation(options); auto frame = simulation.NextFrame();) {
      imu_.insert(imu_.end(), frame->imu.begin(), frame->imu.end());
      frames_.push_back(std::move(*frame));
    }
  }

  [[nodiscard]] CameraFindings Examine() const {
    const ImuRecord imu(imu_, calibration_.time_offset, calibration_.imu_intrinsics);
    TurnLog log(imu, calibration_.cameras[0]);
    for (const SimulatedFrame& frame : frames_) {
      log.AddObservations(frame.image_stamp, frame.observations);
    }
    return ExamineCamera(log, imu, calibration_.cameras[0], 0);
  }

  [[nodiscard]] std::string Fault() const {
    return FirstFault(Diagnose(Examine(), kLagLimit)).value_or("none");
  }

  // All that is not confirmed, each as "subject: reason".
  [[nodiscard]] std::vector<std::string> Doubts() const {
    std::vector<std::string> doubts;
    for (const auto& [subject, outcome, reason] : Diagnose(Examine(), kLagLimit)) {
      if (outcome != Outcome::kConfirmed) doubts.emplace_back(subject).append(": ").append(reason);
    }
    return doubts;
  }

  void TurnCamera(double degrees) {
    const Eigen::Vector3d axis = Eigen::Vector3d(1, 2, 2) / 3;
    calibration_.cameras[0].imu_from_camera.rotate(Exp(degrees * std::numbers::pi / 180 * axis));
  }

  void ScaleFocalLength(double factor) {
    lens().fx *= factor;
    lens().fy *= factor;
  }

  CameraIntrinsics& lens() { return calibration_.cameras[0].intrinsics; }

  Calibration calibration_;
  std::vector<ImuSample> imu_;
  std::vector<SimulatedFrame> frames_;
};

TEST_F(FlightCheck, ConfirmsASoundRigDespiteLargeBiases) {
  for (ImuSample& sample : imu_) {
    sample.gyro.z() += 0.08;
    sample.accel.y() += 0.2;
  }
  EXPECT_THAT(Doubts(), IsEmpty());
  const GyroAgreement gyro = Examine().gyro;
  EXPECT_LT(gyro.angle, 0.02);
  EXPECT_NEAR(gyro.lag, 0, 0.01);
}

// An object that moves all along, and takes most of the tracks, misleads once in some hundred
// flights.
TEST_F(FlightCheck, FindsNoFaultInAnyMotionOrLensWithMildErrors) {
  int misled = 0;
  for (int i = 0; i < 4 * kRoomMotionCount; ++i) {
    SimulationOptions options;
    options.seed = 100 + i;
    options.motion = static_cast<MotionKind>(i % kRoomMotionCount);
    options.calibration = SimulatedCalibration(1, static_cast<CameraModel>(i % 4));
    if (i % 3 == 0) options.moving_object = {0, 10};
    Fly(options);
    ScaleFocalLength(i % 2 == 0 ? 1.03 : 0.97);
    TurnCamera(3);
    calibration_.time_offset += 0.03;
    const std::string fault = Fault();
    if (options.moving_object && fault != "none") {
      ++misled;
    } else {
      EXPECT_EQ(fault, "none") << i;
    }
  }
  EXPECT_LE(misled, 1);
}

TEST_F(FlightCheck, ConfirmsNothingThatTheMotionDoesNotShow) {
  SimulationOptions options;
  options.motion = MotionKind::kConstantVelocity;
  Fly(options, 6);
  ScaleFocalLength(1.1);
  for (ImuSample& sample : imu_) sample.accel *= -1;
  EXPECT_EQ(Fault(), "none");
  EXPECT_THAT(Doubts(), ElementsAre(HasSubstr("lens: the rig turns too little"),
                                    HasSubstr("clock: the rig turns too little"),
                                    HasSubstr("rotation: the rig turns too little"),
                                    HasSubstr("axes: too little changing acceleration")));
  EXPECT_FALSE(Examine().gyro.LagIsKnown());
}

TEST_F(FlightCheck, RefusesARotationOnlyBeyondTenDegrees) {
  TurnCamera(8);
  EXPECT_EQ(Fault(), "none");
  TurnCamera(7);
  EXPECT_THAT(Fault(), AllOf(HasSubstr("15 degrees out"), Not(HasSubstr("inverse"))));
}

TEST_F(FlightCheck, SaysWhenTheInverseFits) {
  Eigen::Isometry3d& imu_from_camera = calibration_.cameras[0].imu_from_camera;
  imu_from_camera = imu_from_camera.inverse();
  EXPECT_THAT(Fault(), HasSubstr("its inverse fits"));
}

TEST_F(FlightCheck, FindsDegreesASecond) {
  for (ImuSample& sample : imu_) sample.gyro *= 57.3;
  EXPECT_THAT(Fault(), HasSubstr("degrees a second"));
}

TEST_F(FlightCheck, FindsAFlippedGyroAxis) {
  for (ImuSample& sample : imu_) sample.gyro.y() *= -1;
  EXPECT_THAT(Fault(), HasSubstr("wrong sign"));
}

TEST_F(FlightCheck, TellsAGyroscopesScaleFromAFocalLength) {
  for (ImuSample& sample : imu_) sample.gyro *= 1.03;
  EXPECT_EQ(Fault(), "none");
  for (ImuSample& sample : imu_) sample.gyro *= 2 / 1.03;
  EXPECT_THAT(Fault(), HasSubstr("range setting"));
  EXPECT_NEAR(Examine().lens.gyro_scale.value_or(1), 2, 0.05);
}

TEST_F(FlightCheck, ReadsTheImuThroughItsIntrinsics) {
  for (ImuSample& sample : imu_) sample.gyro *= 1.25;
  EXPECT_THAT(Fault(), HasSubstr("range setting"));
  calibration_.imu_intrinsics.gyro /= 1.25;
  EXPECT_THAT(Doubts(), IsEmpty());
}

TEST_F(FlightCheck, PassesOverALongGapOfTheImu) {
  Fly({}, 20);
  std::erase_if(imu_, [](const ImuSample& sample) {
    return TimeSpan{4, 14}.Contains(ToSeconds(sample.stamp - kSimulationStart));
  });
  EXPECT_EQ(Fault(), "none");
  const GyroAgreement gyro = Examine().gyro;
  EXPECT_LT(gyro.residual, 0.1 * gyro.motion);
}

TEST_F(FlightCheck, PassesOverRepeatedFramesAndNamesFixedFeatures) {
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    if (i % 20 >= 12) frames_[i].observations = frames_[i - 1].observations;
  }
  EXPECT_EQ(Fault(), "none");
  for (std::size_t i = 1; i < frames_.size(); ++i) {
    frames_[i].observations = frames_[0].observations;
    for (FeatureObservation& each : frames_[i].observations) each.pixel.x() += 0.1 * std::sin(i);
  }
  EXPECT_THAT(Fault(), HasSubstr("fixed in the image"));
}

TEST_F(FlightCheck, MeasuresAnyClockOffset) {
  for (const double lag : {0.02, 0.035, 0.052, -0.06, 0.068, -0.3, 0.7, 1.0, -1.0, 2.5}) {
    calibration_.time_offset = -lag;
    const GyroAgreement gyro = Examine().gyro;
    EXPECT_TRUE(gyro.LagIsKnown()) << lag;
    EXPECT_NEAR(gyro.lag, lag, 0.005);
    if (std::abs(lag) > 0.03) {
      EXPECT_THAT(Doubts(), ElementsAre(HasSubstr("different clocks"))) << lag;
    }
    if (std::abs(lag) < kLagLimit) {
      EXPECT_EQ(Fault(), "none") << lag;
    } else if (std::abs(lag) > 0.055) {
      EXPECT_THAT(Fault(), HasSubstr("different clocks")) << lag;
    }
  }
}

TEST_F(FlightCheck, TakesNoOffsetThatARunFindsForAFault) {
  for (const double lag : {-1.0, 0.06, 1.0, 2.5}) {
    calibration_.time_offset = -lag;
    const Diagnosis clock = Diagnose(Examine(), kLagLimit, {.clock = true}).at(1);
    EXPECT_EQ(clock.outcome, lag > 1 ? Outcome::kFault : Outcome::kMended) << lag;
  }
}

// The rate rises ever more slowly, so each step towards the true lag fits better than the last.
TEST(GyroAgreement, NeverReportsTheEdgeOfItsSearch) {
  const auto rate = [](double seconds) {
    return Eigen::Vector3d(std::sqrt(seconds), std::log(seconds), 0);
  };
  std::vector<ImuSample> samples;
  for (int i = 1; i < 6000; ++i) samples.push_back({ToNanoseconds(0.05 * i), rate(0.05 * i)});
  std::vector<ImageTurn> turns;
  turns.reserve(100);
  constexpr double kLag = 100;
  for (int i = 0; i < 100; ++i) {
    turns.push_back({ToNanoseconds(i + 69.9), ToNanoseconds(i + 70.1), rate(i + 70 + kLag)});
  }
  const GyroAgreement gyro = CompareWithGyro(turns, {samples, 0}, Eigen::Matrix3d::Identity());
  EXPECT_FALSE(gyro.LagIsKnown());
  EXPECT_FALSE(gyro.LagExceeds(0));
}

TEST_F(FlightCheck, NamesAWrongFocalLengthInEveryLensModel) {
  constexpr int kRational = 6;  // after the last CameraModel
  for (int model = 0; model <= kRational; ++model) {
    for (const double factor : {0.9, 1.1}) {
      SimulationOptions options;
      options.calibration = model == kRational
                                ? SimulatedRationalCalibration()
                                : SimulatedCalibration(1, static_cast<CameraModel>(model));
      Fly(options);
      ScaleFocalLength(factor);
      EXPECT_THAT(Fault(),
                  AllOf(HasSubstr("cam0's lens"), HasSubstr(factor > 1 ? "too long" : "too short")))
          << model;
      EXPECT_NEAR(Examine().lens.focal_error, factor - 1, 0.02) << model;
    }
  }
}

TEST_F(FlightCheck, ReportsASmallFocalErrorAndDoesNotConfirmIt) {
  ScaleFocalLength(1.03);
  EXPECT_EQ(Fault(), "none");
  EXPECT_THAT(Doubts(), testing::Contains(HasSubstr("focal length seems 3% too long")));
}

TEST_F(FlightCheck, NamesALensWithoutItsDistortionOrOfAnotherModel) {
  const auto names_the_distortion = AllOf(HasSubstr("cam0's lens"), HasSubstr("distortion"));
  lens().distortion = {};
  EXPECT_THAT(Fault(), names_the_distortion);

  SimulationOptions options;
  options.calibration = SimulatedCalibration(1, CameraModel::kEquidistant);
  Fly(options);
  lens().model = CameraModel::kPinhole;
  lens().distortion = {};
  EXPECT_THAT(Fault(), names_the_distortion);
}

TEST_F(FlightCheck, TakesNoRollingShutterOrOwnBodyForAFault) {
  const std::unique_ptr<Camera> camera = MakeCamera(lens());
  const ImuRecord imu(imu_, 0);
  for (SimulatedFrame& frame : frames_) {
    const Eigen::Vector3d rate = calibration_.cameras[0].imu_from_camera.linear().transpose() *
                                 imu.MeanRate(frame.image_stamp, frame.image_stamp + 1'000'000, 0);
    for (FeatureObservation& each : frame.observations) {
      const double late = 0.03 * (each.pixel.y() / lens().height - 0.5);
      each.pixel = *camera->Project(Exp(-late * rate) * *camera->Unproject(each.pixel), nullptr);
    }
    for (int i = 1; i <= 20; ++i) {
      frame.observations.insert(frame.observations.begin(), {-i, 0, Eigen::Vector2d(35 * i, 450)});
    }
  }
  EXPECT_EQ(Fault(), "none");
  EXPECT_LT(Examine().lens.error, 0.02);
}

TEST_F(FlightCheck, FindsEveryWrongOrderAndSignOfTheAccelerometersAxes) {
  const std::vector<ImuSample> sound = imu_;
  std::array source = {0, 1, 2};
  do {
    for (int signs = 0; signs < 8; ++signs) {
      Eigen::Matrix3i spoil = Eigen::Matrix3i::Zero();
      for (int axis = 0; axis < 3; ++axis) spoil(source[axis], axis) = signs >> axis & 1 ? -1 : 1;
      for (std::size_t i = 0; i < imu_.size(); ++i) {
        imu_[i].accel = spoil.cast<double>() * sound[i].accel;
      }
      const AccelAxes axes = *Examine().accel;
      EXPECT_EQ(axes.is_wrong, !spoil.isIdentity()) << spoil;
      EXPECT_EQ(axes.confirmed.all(), spoil.isIdentity()) << spoil;
      EXPECT_TRUE((axes.best * spoil).isIdentity()) << spoil;
    }
  } while (std::next_permutation(source.begin(), source.end()));
}

TEST_F(FlightCheck, SaysHowToReadAWrongAccelerometer) {
  for (ImuSample& sample : imu_) {
    sample.accel = Eigen::Vector3d(sample.accel.y(), -sample.accel.z(), sample.accel.x());
  }
  EXPECT_THAT(Fault(), AllOf(HasSubstr("accelerometer"), HasSubstr("(z, x, -y)")));
}

}  // namespace
}  // namespace marvio
