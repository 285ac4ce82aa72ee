#include "marvio/estimator/pipeline/jump_monitor.h"

#include <gtest/gtest.h>

namespace marvio {
namespace {

// After a solve that moved a state with sigmas of 5 cm by `distance`.
JumpMonitor AfterJump(double distance) {
  JumpMonitor monitor;
  NavState solved;
  solved.position.y() = distance;
  monitor.Compare({{}, 0.0025 * StateMatrix::Identity()}, solved);
  return monitor;
}

double AddedSigma(const JumpMonitor& monitor, double seconds) {
  Estimate estimate{{.stamp = ToNanoseconds(seconds)}};
  monitor.Widen(estimate);
  return std::sqrt(estimate.covariance.trace());
}

TEST(JumpMonitor, IgnoresWhatTheCovarianceAllowed) {
  EXPECT_FALSE(AfterJump(0.3).IsShaken(0));
  EXPECT_EQ(AddedSigma(AfterJump(0.3), 0), 0);
}

TEST(JumpMonitor, WidensByAJumpAndThenForgetsIt) {
  const JumpMonitor monitor = AfterJump(2);
  EXPECT_TRUE(monitor.IsShaken(ToNanoseconds(0.4)));
  EXPECT_FALSE(monitor.IsShaken(ToNanoseconds(0.6)));
  EXPECT_DOUBLE_EQ(AddedSigma(monitor, 0), 2);
  EXPECT_LT(AddedSigma(monitor, 10), 0.02);
}

}  // namespace
}  // namespace marvio
