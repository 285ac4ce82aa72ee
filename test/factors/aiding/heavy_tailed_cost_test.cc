#include "marvio/factors/aiding/heavy_tailed_cost.h"

#include "marvio/factors/aiding/rest_factor.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

const auto kGaussianCost = std::make_shared<RestFactor>(RestNoise{1, 0.1, 1});

// A rig that has moved by this many of those sigmas.
ParameterBlocks MovedBy(const Eigen::Vector3d& sigmas) {
  return {PoseBlockOf({}), MotionBlockOf({}), PoseBlockOf({.position = sigmas})};
}

double HeavyCostAt(double sigmas) {
  return ResidualOf(HeavyTailedCost(kGaussianCost), MovedBy({sigmas, 0, 0})).squaredNorm() / 2;
}

TEST(HeavyTailedCost, IsGaussianToThreeSigmasAndLogarithmicBeyond) {
  EXPECT_DOUBLE_EQ(HeavyCostAt(2), 2);
  EXPECT_NEAR(HeavyCostAt(3.001), 3.001 * 3.001 / 2, 1e-5) << "it must have no kink";
  EXPECT_NEAR(HeavyCostAt(1000) - HeavyCostAt(100), HeavyCostAt(100) - HeavyCostAt(10), 1e-12);
  EXPECT_DOUBLE_EQ(HeavyCostAt(-50), HeavyCostAt(50));
}

TEST(HeavyTailedCost, LeavesTheOtherResidualsAloneAndKeepsTheSign) {
  const ParameterBlocks blocks = MovedBy({-100, 1, -2});
  const Eigen::ArrayXd gaussian = ResidualOf(*kGaussianCost, blocks);
  const Eigen::ArrayXd heavy = ResidualOf(HeavyTailedCost(kGaussianCost), blocks);
  EXPECT_EQ((heavy != gaussian).count(), 1);
  EXPECT_TRUE((heavy * gaussian >= 0).all());
}

TEST(HeavyTailedCost, JacobiansMatchNumericDifferentiation) {
  Draws draws(1);
  for (int run = 0; run < 10; ++run) {
    const NavState start = draws.State();
    ExpectExactJacobians(HeavyTailedCost(kGaussianCost),
                         {PoseBlockOf(start), MotionBlockOf(start), PoseBlockOf(draws.State())});
  }
}

}  // namespace
}  // namespace marvio
