#include "marvio/tools/checks/sequence_checks.h"
#include "marvio/tools/simulator/simulation.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::HasSubstr;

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

}  // namespace
}  // namespace marvio
