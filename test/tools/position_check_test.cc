#include "marvio/tools/evaluation/position_check.h"

#include <gtest/gtest.h>

namespace marvio {
namespace {

FrameResult EstimateAlongX(double x, Health health) {
  FrameResult result;
  result.health = health;
  result.estimate.emplace().state.position.x() = x;
  result.estimate->covariance(kPosition, kPosition) = 0.3 * 0.3;
  return result;
}

TEST(PositionCheck, JudgesTrackingFramesFromTheFirstPoseOn) {
  PositionCheck check(0.4);
  EXPECT_FALSE(check.Add(FrameResult(), NavState()));
  check.Add(EstimateAlongX(10, Health::kInitializing), NavState());
  check.Add(EstimateAlongX(50, Health::kImuOnly), NavState());
  check.Add(EstimateAlongX(12, Health::kTracking), {.stamp = 7});
  check.Add(EstimateAlongX(11, Health::kTracking), NavState());
  EXPECT_NEAR(check.worst().in_sigmas, 2 / 0.5, 1e-12);
  EXPECT_EQ(check.worst().stamp, 7);

  check.Add(EstimateAlongX(std::nan(""), Health::kTracking), NavState());
  EXPECT_TRUE(std::isinf(check.worst().in_sigmas));
}

}  // namespace
}  // namespace marvio
