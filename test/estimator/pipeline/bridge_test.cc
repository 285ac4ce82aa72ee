#include "marvio/estimator/pipeline/bridge.h"

#include <numbers>

#include "marvio/factors/geometry/rotation.h"
#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

// A level rig at 20 m/s is lost for 1 s, and then seen for 1 s by a window with a world of its own.
class LostAtSpeed : public testing::Test {
 protected:
  static constexpr double kSpeed = 20;

  // `error` is the accelerometer's along the way, while the rig is lost.
  Arrival Arrive(double error, bool trusted) {
    Estimate good{{.velocity = {kSpeed, 0, 0}}, 1e-6 * StateMatrix::Identity()};
    good.covariance(kAccelBias, kAccelBias) = 0.04;
    Bridge bridge(good);
    if (!trusted) bridge.DistrustImu();
    Window window = EmptyWindow(1);
    for (int second = 1; second <= 2; ++second) {
      AddSteadyFrame(window, 1);
      window.SetState(second - 1, {.position = {5, kSpeed * second, 0},
                                   .world_from_imu = Exp({0, 0, std::numbers::pi / 2}),
                                   .velocity = {0, kSpeed, 0}});
      Preintegration imu(ImuNoise(), ImuOptions().gravity, {});
      imu.Integrate(std::vector(
          100, ImuStep{ToNanoseconds(0.01), {0, 0, 0}, {error, 0, ImuOptions().gravity}}));
      bridge.Advance(imu, ToNanoseconds(second));
    }
    held_ = bridge.Held();
    return bridge.ArrivalOf(window, 1e-6 * StateMatrix::Identity());
  }

  static double ErrorOf(const Estimate& estimate) {
    return (estimate.state.position - Eigen::Vector3d(2 * kSpeed, 0, 0)).norm();
  }
  static double SigmaOf(const Estimate& estimate) {
    return std::sqrt(estimate.covariance.topLeftCorner<3, 3>().trace());
  }

  Estimate held_;
};

TEST_F(LostAtSpeed, TheNewVelocityCorrectsTheDeadReckoning) {
  const Arrival arrival = Arrive(0.2, true);  // which alone would be 0.4 m off
  EXPECT_LT(ErrorOf(arrival.newest), 0.01);
  EXPECT_LT(SigmaOf(arrival.newest), 0.05);
  EXPECT_TRUE(held_.state.position.isZero());
  EXPECT_NEAR(SigmaOf(held_), ErrorOf(held_), 3);
}

TEST_F(LostAtSpeed, TheVelocitiesStandInForAnImuThatIsWrong) {
  for (const bool trusted : {true, false}) {
    const Arrival arrival = Arrive(10, trusted);
    EXPECT_EQ(arrival.anchor, 0);
    EXPECT_LT(ErrorOf(arrival.newest), SigmaOf(arrival.newest));
    EXPECT_LT(SigmaOf(arrival.newest), 4);
  }
}

TEST(Bridge, KnowsNoHeadingAfterALongSilenceOfTheImu) {
  Bridge bridge({});
  bridge.Advance(Preintegration(ImuNoise(), ImuOptions().gravity, {}), ToNanoseconds(6));
  EXPECT_NEAR(std::sqrt(bridge.Held().covariance(kRotation + 2, kRotation + 2)), 1.8, 0.1);
}

}  // namespace
}  // namespace marvio
