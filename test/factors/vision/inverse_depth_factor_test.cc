#include "marvio/factors/vision/inverse_depth_factor.h"

#include "marvio/factors/geometry/rotation.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

LandmarkChart ChartNear(const Eigen::Vector3d& eye, Draws& draws) {
  return {eye + draws.Vector3(0.3), Exp(draws.Vector3(1)).toRotationMatrix()};
}

TEST(InverseDistance, MatchesGeometryAndNumericDifferentiation) {
  Draws draws(2);
  const Eigen::Vector3d eye = draws.Vector3(3);
  const LandmarkChart chart = ChartNear(eye, draws);
  const Eigen::Vector3d landmark(0.2, -0.1, 0.5);
  const Eigen::Vector3d point = chart.origin + chart.axes * Eigen::Vector3d(0.4, -0.2, 2);
  Eigen::RowVector<double, 6> jacobian;
  EXPECT_NEAR(chart.InverseDistance(landmark.data(), eye, &jacobian), 1 / (point - eye).norm(),
              1e-14);

  const Eigen::MatrixXd numeric =
      NumericJacobian(6, [&](const Eigen::VectorXd& step) -> Eigen::VectorXd {
        const Eigen::Vector3d moved = landmark + step.tail<3>();
        return Eigen::VectorXd::Constant(1,
                                         chart.InverseDistance(moved.data(), eye + step.head<3>()));
      });
  EXPECT_TRUE(MatricesAgree(jacobian.head<3>(), numeric.leftCols(3), 1e-8));
  EXPECT_TRUE(MatricesAgree(jacobian.tail<3>(), numeric.rightCols(3), 1e-8));
}

TEST(InverseDepthFactor, CountsSigmasFromTheMean) {
  const NavState state = Draws(3).State();
  const InverseDepthFactor factor({.origin = state.position}, 0.25, 4);
  EXPECT_NEAR(ResidualOf(factor, {PoseBlockOf(state), {0, 0, 0.75}})[0], 2, 1e-14);
}

TEST(InverseDepthFactor, JacobiansMatchNumericDifferentiation) {
  Draws draws(4);
  for (const double inverse_depth : {1.0, 0.5, 0.0, -0.3}) {
    const NavState state = draws.State();
    ExpectExactJacobians(InverseDepthFactor(ChartNear(state.position, draws), 0.25, 4),
                         {PoseBlockOf(state), {0.2, -0.1, inverse_depth}});
  }
}

}  // namespace
}  // namespace marvio
