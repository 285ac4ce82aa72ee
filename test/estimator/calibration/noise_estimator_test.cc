#include "marvio/estimator/calibration/noise_estimator.h"

#include <gtest/gtest.h>

#include "marvio/estimator/input/imu_buffer.h"
#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

// Two seconds at 200 Hz of a lively motion with white noise of this density, and rotors at 80 Hz.
std::vector<ImuStep> NoisySteps(double density, double rotors = 0) {
  Random random(1, RandomStream::kImuNoise);
  ImuBuffer imu;
  for (int i = 0; i <= 400; ++i) {
    const double seconds = i / 200.0;
    const Eigen::Vector3d reading =
        Eigen::Vector3d::Constant(std::sin(4 * seconds) + rotors * std::sin(503 * seconds)) +
        density * std::sqrt(200) * random.Normal<3>();
    imu.Add({ToNanoseconds(seconds), reading / 10, reading});
  }
  // Cut by frames at 30 Hz.
  std::vector<ImuStep> steps;
  for (Nanoseconds begin = 1000; begin < ToNanoseconds(1.9); begin += 33'333'333) {
    std::ranges::copy(imu.Steps(begin, begin + 33'333'333), std::back_inserter(steps));
  }
  return steps;
}

TEST(SampleScatter, IsTheDensityOfWhiteNoiseWhateverTheMotion) {
  for (const double rotors : {0.0, 0.3}) {
    EXPECT_NEAR(MeasureSampleScatter(NoisySteps(0.01, rotors), &ImuStep::accel).value(), 0.01,
                0.003);
  }
  EXPECT_NEAR(MeasureSampleScatter(NoisySteps(1e-4), &ImuStep::accel).value(), 1e-4, 3e-5);
  EXPECT_FALSE(MeasureSampleScatter(std::vector(6, ImuStep{.duration = 5, .sample_spacing = 5}),
                                    &ImuStep::accel));
}

TEST(NoiseEstimator, StartsFromTheSamplesAndFollowsMotorsAtOnce) {
  NoiseEstimator estimator(ImuNoise(), {});
  estimator.Watch(NoisySteps(0.002));
  EXPECT_NEAR(estimator.noise().imu.accel_density, 0.004, 0.001);
  estimator.Watch(NoisySteps(0.1));
  EXPECT_NEAR(estimator.noise().imu.accel_density, 0.1, 0.025);
  EXPECT_NEAR(estimator.noise().imu.gyro_density, 0.01, 0.0025);
}

TEST(NoiseEstimator, TakesOneFaultForAFaultAndTwoForNoise) {
  constexpr ImuNoise kError{.gyro_density = 0, .accel_density = 0.05};
  NoiseEstimator estimator(ImuNoise(), {});
  const ImuNoise before = estimator.noise().imu;
  estimator.NoteFault(kError, ToNanoseconds(5));
  estimator.NoteFault(kError, ToNanoseconds(9));
  EXPECT_EQ(estimator.noise().imu, before);
  estimator.NoteFault(kError, ToNanoseconds(9.25));
  EXPECT_DOUBLE_EQ(estimator.noise().imu.accel_density, 0.05);
  EXPECT_EQ(estimator.noise().imu.gyro_density, before.gyro_density);
}

// Such figures once passed for a rise by a negative factor, which set the noise to its floor.
TEST(ImuResiduals, AreInvalidWhereTheirCovarianceIsImpossible) {
  EXPECT_TRUE((ImuResiduals{.chi_square = 3, .redundancy = 9, .degrees = 4, .span = 2}.IsValid()));
  EXPECT_FALSE(
      (ImuResiduals{.chi_square = 3, .redundancy = -80, .degrees = 4900, .span = 2}.IsValid()));
}

}  // namespace
}  // namespace marvio
