#include "marvio/factors/aiding/baseline_factor.h"
#include "marvio/factors/aiding/gauge_factor.h"
#include "marvio/factors/aiding/relative_pose_factor.h"
#include "marvio/factors/aiding/scalar_factor.h"
#include "marvio/factors/aiding/tilt_factor.h"
#include "marvio/factors/geometry/isometry.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

RelativePoseMeasurement DrawnMotion(Draws& draws) {
  const Eigen::MatrixXd root = draws.Vector(36, 0.1).reshaped(6, 6);
  return {IsometryOf(draws.State()), root * root.transpose()};
}

TEST(RelativePoseFactor, VanishesAtTheMeasurementAndHasExactJacobians) {
  Draws draws(1);
  const RelativePoseMeasurement motion = DrawnMotion(draws);
  const RelativePoseFactor factor(motion);
  const NavState start = draws.State();
  const NavState end = StateAt(IsometryOf(start) * motion.start_from_end);
  EXPECT_LT(ResidualOf(factor, {PoseBlockOf(start), PoseBlockOf(end)}).norm(), 1e-9);
  ExpectExactJacobians(
      factor, {PoseBlockOf(start), PoseBlockOf(Perturbed(end, draws.Vector(kStateSize, 0.3)))});
}

TEST(RelativePoseFactor, JoinedMotionsCarryTheFirstOnesErrorToTheEnd) {
  Draws draws(2);
  const RelativePoseMeasurement first = DrawnMotion(draws);
  const RelativePoseMeasurement second = DrawnMotion(draws);
  const RelativePoseMeasurement both = first.Then(second);
  const Eigen::MatrixXd by_first = NumericJacobian(6, [&](const Eigen::VectorXd& error) {
    const Eigen::Isometry3d actual = first.start_from_end * Eigen::Translation3d(error.head<3>()) *
                                     Exp(error.tail<3>()) * second.start_from_end;
    const NavState off = StateAt(both.start_from_end.inverse() * actual);
    return (Eigen::VectorXd(6) << off.position, Log(off.world_from_imu)).finished();
  });
  EXPECT_TRUE(MatricesAgree(both.covariance,
                            by_first * first.covariance * by_first.transpose() + second.covariance,
                            1e-6));
}

TEST(TiltFactor, SeesTiltButNoYaw) {
  Draws draws(3);
  NavState state = draws.State();
  const TiltFactor factor(state.world_from_imu.conjugate() * Eigen::Vector3d::UnitZ(), 100);
  EXPECT_LT(ResidualOf(factor, {PoseBlockOf(InAnotherGauge(state))}).norm(), 1e-9);
  state.world_from_imu = Exp({0.02, 0, 0}) * state.world_from_imu;
  EXPECT_NEAR(ResidualOf(factor, {PoseBlockOf(state)}).norm(), 2, 1e-3);
  ExpectExactJacobians(factor, {PoseBlockOf(state)});
}

TEST(GaugeFactor, SeesYawButNoTilt) {
  Draws draws(4);
  NavState state = draws.State();
  const GaugeFactor factor(IsometryOf(state));
  state.world_from_imu = Exp({0.02, -0.01, 0}) * state.world_from_imu;
  EXPECT_LT(ResidualOf(factor, {PoseBlockOf(state)}).norm(), 1e-6);
  state.world_from_imu = Exp({0, 0, 0.01}) * state.world_from_imu;
  EXPECT_GT(ResidualOf(factor, {PoseBlockOf(state)}).norm(), 10);
  ExpectExactJacobians(factor, {PoseBlockOf(state)});
}

TEST(BaselineFactor, SeesOnlyTheDistance) {
  Draws draws(5);
  const NavState first = draws.State();
  NavState second = draws.State();
  second.position = first.position + Eigen::Vector3d(0.3, 0, -0.4);
  const ParameterBlocks blocks = {PoseBlockOf(first), PoseBlockOf(second)};
  EXPECT_NEAR(ResidualOf(BaselineFactor(0.48, 0.01), blocks)[0], 2, 1e-9);
  ExpectExactJacobians(BaselineFactor(0.48, 0.01), blocks);
}

TEST(ScalarFactor, CountsInStandardDeviations) {
  EXPECT_DOUBLE_EQ(ResidualOf(ScalarFactor(1, 0.5), {{2.5}})[0], 3);
  ExpectExactJacobians(ScalarFactor(1, 0.5), {{2.5}});
}

}  // namespace
}  // namespace marvio
