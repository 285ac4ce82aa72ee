#include <numbers>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/checks/sequence_checks.h"
#include "marvio/tools/checks/turn_log.h"
#include "marvio/tools/simulator/simulation.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Two seconds of a level IMU at 200 Hz that turns at 1 rad/s, and a camera at 20 Hz.
Sequence SteadyTurn() {
  Sequence sequence;
  for (Nanoseconds i = 0; i < 400; ++i) {
    sequence.imu.push_back({kSimulationStart + 5'000'000 * i, {0, 0, 1}, {0, 0, 9.81}});
    if (i % 10 == 0) sequence.frames.push_back({sequence.imu.back().stamp, {}});
  }
  return sequence;
}

TEST(SequenceChecks, MeasureRateAndGaps) {
  std::vector<ImuSample> imu = SteadyTurn().imu;
  imu.erase(imu.begin() + 100, imu.begin() + 159);
  imu.erase(imu.begin() + 10);
  const StreamTiming timing = MeasureStream(imu);
  EXPECT_NEAR(timing.rate, 200, 1e-9);
  EXPECT_EQ(timing.gaps, 2);
  EXPECT_NEAR(timing.longest_gap, 0.3, 1e-9);
}

TEST(SequenceChecks, NameTheLikelyCause) {
  const auto refusal = [](void (*spoil)(ImuSample&)) {
    Sequence sequence = SteadyTurn();
    for (ImuSample& sample : sequence.imu) spoil(sample);
    return Refusal([&] {
      CheckStamps(sequence);
      CheckImuUnits(sequence, 9.81);
    });
  };
  EXPECT_EQ(refusal([](ImuSample&) {}), "nothing was refused");
  EXPECT_THAT(refusal([](ImuSample& s) { s.accel /= 9.81; }), HasSubstr("seems to be in g"));
  EXPECT_THAT(refusal([](ImuSample& s) { s.accel.setZero(); }), HasSubstr("gravity left in"));
  EXPECT_THAT(refusal([](ImuSample& s) { s.gyro *= 57.3; }), HasSubstr("degrees a second"));
  EXPECT_THAT(refusal([](ImuSample& s) { s.gyro.swap(s.accel); }), HasSubstr("swapped"));
  EXPECT_THAT(refusal([](ImuSample& s) { s.stamp /= 1000; }), HasSubstr("microseconds"));
  EXPECT_THAT(refusal([](ImuSample& s) { s.stamp /= 1000000; }), HasSubstr("milliseconds"));
  EXPECT_THAT(refusal([](ImuSample& s) { s.stamp -= kSimulationStart; }),
              HasSubstr("different clocks"));
}

// A simulated flight, whose IMU samples and calibration a test may spoil.
class GyroCheck : public testing::Test {
 protected:
  GyroCheck() {
    SimulationOptions options;
    options.duration = 10;
    calibration_ = options.calibration;
    for (Simulation simulation(options); auto frame = simulation.NextFrame();) {
      imu_.insert(imu_.end(), frame->imu.begin(), frame->imu.end());
      frames_.push_back(std::move(*frame));
    }
  }

  [[nodiscard]] GyroAgreement Compare() const {
    const GyroComparison gyro(imu_, calibration_, 0);
    TurnLog log(gyro, calibration_.cameras[0]);
    for (const SimulatedFrame& frame : frames_) {
      log.AddObservations(frame.image_stamp, frame.observations);
    }
    return gyro.Compare(log.turns());
  }

  [[nodiscard]] std::string Fault() const { return Compare().Fault().value_or("none"); }

  void TurnCamera(double degrees) {
    const Eigen::Vector3d axis = Eigen::Vector3d(1, 2, 2) / 3;
    calibration_.cameras[0].imu_from_camera.rotate(Exp(degrees * std::numbers::pi / 180 * axis));
  }

  Calibration calibration_;
  std::vector<ImuSample> imu_;
  std::vector<SimulatedFrame> frames_;
};

TEST_F(GyroCheck, ConfirmsASoundRigDespiteALargeBias) {
  for (ImuSample& sample : imu_) sample.gyro.z() += 0.08;
  const GyroAgreement agreement = Compare();
  EXPECT_TRUE(agreement.Confirmed());
  EXPECT_LT(agreement.angle, 0.02);
  EXPECT_NEAR(agreement.lag, 0, 0.01);
}

TEST_F(GyroCheck, RefusesARotationOnlyBeyondTenDegrees) {
  TurnCamera(8);
  EXPECT_EQ(Fault(), "none");
  TurnCamera(7);
  EXPECT_THAT(Fault(), AllOf(HasSubstr("15 degrees out"), Not(HasSubstr("inverse"))));
}

TEST_F(GyroCheck, SaysWhenTheInverseFits) {
  Eigen::Isometry3d& imu_from_camera = calibration_.cameras[0].imu_from_camera;
  imu_from_camera = imu_from_camera.inverse();
  EXPECT_THAT(Fault(), HasSubstr("its inverse fits"));
}

TEST_F(GyroCheck, FindsDegreesASecond) {
  for (ImuSample& sample : imu_) sample.gyro *= 57.3;
  EXPECT_THAT(Fault(), HasSubstr("degrees a second"));
}

TEST_F(GyroCheck, FindsAFlippedAxis) {
  for (ImuSample& sample : imu_) sample.gyro.y() *= -1;
  EXPECT_THAT(Fault(), HasSubstr("wrong sign"));
}

TEST_F(GyroCheck, MeasuresAClockOffset) {
  for (ImuSample& sample : imu_) sample.stamp += ToNanoseconds(0.02);
  EXPECT_EQ(Fault(), "none");
  for (ImuSample& sample : imu_) sample.stamp += ToNanoseconds(0.68);
  EXPECT_THAT(Fault(), HasSubstr("different clocks"));
  EXPECT_NEAR(Compare().lag, 0.7, 0.01);
  calibration_.time_offset = 0.7;
  EXPECT_TRUE(Compare().Confirmed());
}

}  // namespace
}  // namespace marvio
