#include "marvio/estimator/input/imu_buffer.h"

#include <gtest/gtest.h>

namespace marvio {
namespace {

constexpr std::array<Nanoseconds, 6> kUnevenStamps = {100, 110, 113, 130, 180, 190};

// Readings that are linear in time, so that a step's mean is the value at its middle.
ImuBuffer RampBuffer() {
  ImuBuffer buffer;
  for (const Nanoseconds stamp : kUnevenStamps) {
    const auto time = static_cast<double>(stamp);
    buffer.Add({stamp, {time, 1, 0}, {0, -2 * time, 3}});
  }
  return buffer;
}

void ExpectTheRamp(const ImuBuffer& buffer, Nanoseconds begin, Nanoseconds end) {
  for (const ImuStep& step : buffer.Steps(begin, end)) {
    const auto* after = std::ranges::upper_bound(kUnevenStamps, begin);
    EXPECT_EQ(step.duration, std::min(*after, end) - begin);
    EXPECT_EQ(step.sample_spacing, *after - *(after - 1));
    const double middle = static_cast<double>(2 * begin + step.duration) / 2;
    EXPECT_TRUE(step.gyro.isApprox(Eigen::Vector3d(middle, 1, 0)));
    EXPECT_TRUE(step.accel.isApprox(Eigen::Vector3d(0, -2 * middle, 3)));
    begin += step.duration;
  }
  EXPECT_EQ(begin, end);
}

TEST(ImuBuffer, CoversAnyIntervalWithOneStepForEachStretchBetweenSamples) {
  const ImuBuffer buffer = RampBuffer();
  for (Nanoseconds begin = buffer.first_stamp(); begin <= buffer.last_stamp(); ++begin) {
    EXPECT_TRUE(buffer.Steps(begin, begin).empty());
    for (Nanoseconds end = begin; end <= buffer.last_stamp(); ++end) {
      ExpectTheRamp(buffer, begin, end);
    }
  }
}

TEST(ImuBuffer, ForgetsAllThatALaterIntervalDoesNotNeed) {
  for (Nanoseconds stamp = kUnevenStamps.front(); stamp <= kUnevenStamps.back(); ++stamp) {
    ImuBuffer buffer = RampBuffer();
    buffer.ForgetBefore(stamp);
    EXPECT_EQ(buffer.first_stamp(), *(std::ranges::upper_bound(kUnevenStamps, stamp) - 1));
    ExpectTheRamp(buffer, stamp, kUnevenStamps.back());
  }
}

TEST(ImuBuffer, KeepsItsLastSampleForTheNextToJoin) {
  ImuBuffer buffer = RampBuffer();
  buffer.ForgetBefore(1000);
  ASSERT_FALSE(buffer.empty());
  EXPECT_EQ(buffer.first_stamp(), kUnevenStamps.back());
}

TEST(ImuBuffer, TakesBackTheSamplesFromAStampOn) {
  ImuBuffer buffer = RampBuffer();
  buffer.ForgetFrom(130);
  EXPECT_EQ(buffer.last_stamp(), 113);
  buffer.ForgetFrom(0);
  EXPECT_TRUE(buffer.empty());
}

}  // namespace
}  // namespace marvio
