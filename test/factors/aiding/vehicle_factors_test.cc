#include "marvio/factors/aiding/position_factor.h"
#include "marvio/factors/aiding/wheel_factor.h"
#include "marvio/factors/geometry/rotation.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

TEST(PositionFactor, MeasuresTheAntennaInTheOtherFrame) {
  const NavState state{
      .position = {1, 2, 3}, .world_from_imu = Exp({0, 0, M_PI / 2}), .velocity = {10, 0, 0}};
  // The antenna is at (2, 3, 2.5). The other frame stands at (2, 0, 0), with its x along y.
  const PositionFactor factor({0.1, {1, 0, 0}, 0.5}, {2, 0, 2.5},
                              0.25 * Eigen::Matrix3d::Identity());
  EXPECT_TRUE(MatricesAgree(
      ResidualOf(factor, {PoseBlockOf(state), MotionBlockOf(state), {2, 0, 0, M_PI / 2}}),
      Eigen::Vector3d(2, 0, 0), 1e-12));
}

TEST(PositionFactor, JacobiansMatchNumericDifferentiation) {
  Draws draws(1);
  for (int run = 0; run < 5; ++run) {
    const NavState state = draws.State();
    const Eigen::Matrix3d root = draws.Vector(9, 1).reshaped(3, 3);
    const Eigen::VectorXd frame = draws.Vector(4, 2);
    ExpectExactJacobians(PositionFactor({0.2, draws.Vector3(1), 0.2}, draws.Vector3(3),
                                        root * root.transpose() + Eigen::Matrix3d::Identity()),
                         {PoseBlockOf(state), MotionBlockOf(state), {frame.begin(), frame.end()}});
  }
}

TEST(WheelFactor, CountsTheAxlesWayInTheWheelsUnits) {
  // The IMU is 1 m ahead of the axle, which goes 2 m along x and ends turned to the left.
  const NavState start{.position = {1, 0, 0}};
  const NavState end{.position = {2, 1, 0}, .world_from_imu = Exp({0, 0, M_PI / 2})};
  const WheelFactor factor({1.5 * Eigen::Matrix3d::Identity(), 10 * Eigen::Matrix3d::Identity()},
                           TurnToZ(Eigen::Vector3d::UnitX()).conjugate().toRotationMatrix());
  EXPECT_TRUE(MatricesAgree(
      ResidualOf(factor, {PoseBlockOf(start), PoseBlockOf(end), {1.25, 0, 0, -1, 0, 0}}),
      Eigen::Vector3d(1, 0, 0), 1e-12));
}

TEST(WheelFactor, HasExactJacobiansAndIsBlindToTheGauge) {
  Draws draws(2);
  for (int run = 0; run < 5; ++run) {
    const NavState start = draws.State();
    const NavState end = draws.State();
    Eigen::VectorXd drawn = draws.Vector(kWheelsSize, 0.2);
    drawn[kWheelScale] += 1;
    const std::vector<double> wheels(drawn.begin(), drawn.end());
    const WheelFactor factor({draws.Vector(9, 1).reshaped(3, 3), draws.Vector(9, 1).reshaped(3, 3)},
                             Exp(draws.Vector3(1)).toRotationMatrix());
    const ParameterBlocks blocks = {PoseBlockOf(start), PoseBlockOf(end), wheels};
    ExpectExactJacobians(factor, blocks);
    EXPECT_TRUE(MatricesAgree(ResidualOf(factor, {PoseBlockOf(InAnotherGauge(start)),
                                                  PoseBlockOf(InAnotherGauge(end)), wheels}),
                              ResidualOf(factor, blocks), 1e-12));
  }
}

}  // namespace
}  // namespace marvio
