#include "marvio/factors/aiding/rest_factor.h"

#include "test/factors/numeric.h"

namespace marvio {
namespace {

constexpr RestNoise kTestRestNoise{0.02, 0.01, 0.05};

ParameterBlocks RestBlocks(const NavState& start, const NavState& end) {
  return {PoseBlockOf(start), MotionBlockOf(start), PoseBlockOf(end)};
}

TEST(RestFactor, CountsMotionInStandardDeviations) {
  NavState start;
  start.velocity.z() = 3 * kTestRestNoise.velocity;
  NavState end;
  end.position.x() = kTestRestNoise.position;
  end.world_from_imu = Eigen::AngleAxisd(2 * kTestRestNoise.rotation, Eigen::Vector3d::UnitY());
  EXPECT_TRUE(MatricesAgree(ResidualOf(RestFactor(kTestRestNoise), RestBlocks(start, end)),
                            Eigen::Vector<double, 9>(1, 0, 0, 0, 2, 0, 0, 0, 3), 1e-12));
}

TEST(RestFactor, JacobiansMatchNumericDifferentiation) {
  Draws draws(1);
  for (int run = 0; run < 5; ++run) {
    const NavState start = draws.State();
    const NavState end = Perturbed(start, draws.Vector(kStateSize, 0.3));
    ExpectExactJacobians(RestFactor(kTestRestNoise), RestBlocks(start, end));
  }
}

TEST(RestFactor, IsBlindToGlobalPositionAndYaw) {
  Draws draws(2);
  const NavState start = draws.State();
  const NavState end = draws.State();
  const RestFactor factor(kTestRestNoise);
  EXPECT_TRUE(
      MatricesAgree(ResidualOf(factor, RestBlocks(InAnotherGauge(start), InAnotherGauge(end))),
                    ResidualOf(factor, RestBlocks(start, end)), 1e-12));
}

}  // namespace
}  // namespace marvio
