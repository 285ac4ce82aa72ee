#include "marvio/estimator/input/imu_monitor.h"

#include <gtest/gtest.h>

#include <functional>

#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

// The variances of the angle and the velocity that the doubts add up to, over 3 s at 200 Hz.
ImuDoubt SummedDoubt(const std::function<void(double seconds, ImuSample&)>& change) {
  constexpr double kStep = 0.005;
  ImuMonitor monitor;
  Random random(1, RandomStream::kImuNoise);
  ImuDoubt sum;
  for (int i = 0; i < 600; ++i) {
    ImuSample sample{ToNanoseconds(i * kStep), 0.003 * random.Normal<3>(),
                     Eigen::Vector3d(0, 0, 9.81) + 0.03 * random.Normal<3>()};
    change(i * kStep, sample);
    const ImuDoubt doubt = monitor.Add(sample);
    sum.gyro += doubt.gyro * kStep;
    sum.accel += doubt.accel * kStep;
  }
  return sum;
}

TEST(ImuMonitor, TrustsFastTurnsAndHardShaking) {
  const ImuDoubt doubt = SummedDoubt([](double seconds, ImuSample& sample) {
    sample.gyro.x() += 8 * std::sin(5 * seconds);
    sample.accel.y() += 12 * std::min(seconds, 1.0) * std::sin(400 * seconds);
  });
  EXPECT_TRUE(doubt.gyro.isZero());
  EXPECT_TRUE(doubt.accel.isZero());
}

TEST(ImuMonitor, DoubtsAClippedAxisByAboutWhatItLost) {
  double lost = 0;
  const ImuDoubt doubt = SummedDoubt([&](double seconds, ImuSample& sample) {
    const double rate = sample.gyro.y() - 7 * std::exp(-std::pow((seconds - 2) / 0.1, 2));
    sample.gyro.y() = std::max(rate, -4.0);
    lost += 0.005 * (sample.gyro.y() - rate);
  });
  EXPECT_NEAR(std::sqrt(doubt.gyro.y()) / lost, 1, 0.3);
  EXPECT_EQ(doubt.gyro.x() + doubt.gyro.z() + doubt.accel.sum(), 0);
}

TEST(ImuMonitor, FindsALimitForEachSign) {
  const auto clipped_to = [](double lowest) {
    return SummedDoubt([=](double seconds, ImuSample& sample) {
             sample.gyro.x() =
                 std::clamp(sample.gyro.x() - 5 * std::sin(2 * seconds), lowest, 3.9999);
           })
        .gyro.x();
  };
  EXPECT_NEAR(clipped_to(-4) / clipped_to(-9), 2, 0.1);
}

TEST(ImuMonitor, TrustsASteadyTurnWithoutNoise) {
  const auto steady = [](double /*seconds*/, ImuSample& sample) { sample.gyro = {0, 0, 1}; };
  EXPECT_TRUE(SummedDoubt(steady).gyro.isZero());
}

TEST(ImuMonitor, DoubtsAKnockByAboutHalfOfIt) {
  const ImuDoubt doubt = SummedDoubt([](double seconds, ImuSample& sample) {
    if (seconds > 2.001 && seconds < 2.041) sample.accel.x() += 25;  // 1 m/s
  });
  EXPECT_NEAR(std::sqrt(doubt.accel.x()), 0.5, 0.1);
  EXPECT_TRUE(doubt.gyro.isZero());
}

}  // namespace
}  // namespace marvio
