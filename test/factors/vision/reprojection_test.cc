#include "marvio/factors/vision/reprojection_factor.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

// A camera on a moving rig that sees a landmark exactly where it is.
struct ExactSighting {
  ExactSighting(unsigned seed, double inverse_depth) : draws(seed) {
    const NavState state = draws.State();
    NavState mount = draws.State();
    mount.position *= 0.05;
    chart = {state.position + draws.Vector3(0.5), Exp(draws.Vector3(1)).toRotationMatrix()};
    timing = {0.01, draws.Vector3(1), draws.Vector3(1)};
    blocks = {PoseBlockOf(state), PoseBlockOf(mount), {0.03}, {0.2, -0.1, inverse_depth}};

    const double late = blocks[2][0] - timing.time_offset;
    const Eigen::Isometry3d world_from_camera =
        Eigen::Translation3d(state.position) * state.world_from_imu *
        Eigen::Translation3d(timing.velocity * late) * Exp(timing.angular_velocity * late) *
        Eigen::Translation3d(mount.position) * mount.world_from_imu;
    // Homogeneous, so that it may lie at infinity.
    Eigen::Vector4d point;
    point << chart.axes * Eigen::Vector3d(0.2, -0.1, 1) + inverse_depth * chart.origin,
        inverse_depth;
    const Eigen::Vector4d seen = world_from_camera.inverse() * point;
    inverse_distance = seen[3] / seen.head<3>().norm();
    LookAlong(seen.head<3>().normalized());
  }

  // With 500 standard deviations to a radian.
  void LookAlong(const Eigen::Vector3d& direction) {
    const Eigen::Vector3d across = direction.unitOrthogonal();
    bearing.direction = direction;
    bearing.whitener << 500 * across.transpose(), 500 * direction.cross(across).transpose();
  }

  [[nodiscard]] ReprojectionFactor Cost() const { return {chart, bearing, timing}; }

  Draws draws;
  LandmarkChart chart;
  FrameTiming timing;
  Bearing bearing;
  ParameterBlocks blocks;
  double inverse_distance = 0;
};

// Near, at infinity, and just beyond it, where noise puts a distant landmark.
constexpr std::array kTestInverseDepths = {0.5, 0.0, -0.01};

TEST(ReprojectionFactor, IsZeroAtTheTruthAndGrowsWithTheAngle) {
  for (unsigned seed = 0; const double inverse_depth : kTestInverseDepths) {
    ExactSighting sighting(++seed, inverse_depth);
    EXPECT_LT(ResidualOf(sighting.Cost(), sighting.blocks).norm(), 1e-10);
    const Eigen::Vector3d direction = sighting.bearing.direction;
    sighting.LookAlong(Exp(0.1 * direction.unitOrthogonal()) * direction);
    EXPECT_NEAR(ResidualOf(sighting.Cost(), sighting.blocks).norm(), 500 * std::tan(0.1), 1e-10);
  }
}

TEST(ReprojectionFactor, JacobiansMatchNumericDifferentiation) {
  for (unsigned seed = 0; seed < 9; ++seed) {
    ExactSighting sighting(seed, kTestInverseDepths[seed % 3]);
    sighting.LookAlong(Exp(sighting.draws.Vector3(0.1)) * sighting.bearing.direction);
    ExpectExactJacobians(sighting.Cost(), sighting.blocks);
  }
}

TEST(ReprojectionFactor, RefusesALandmarkBehindOrBesideTheSightLine) {
  ExactSighting sighting(1, 0.5);
  const ParameterBlocks& blocks = sighting.blocks;
  const std::array parameters = {blocks[0].data(), blocks[1].data(), blocks[2].data(),
                                 blocks[3].data()};
  const Eigen::Vector3d direction = sighting.bearing.direction;
  for (const Eigen::Vector3d& wrong : {Eigen::Vector3d(-direction), direction.unitOrthogonal()}) {
    sighting.LookAlong(wrong);
    Eigen::Vector2d residual;
    EXPECT_FALSE(sighting.Cost().Evaluate(parameters.data(), residual.data(), nullptr));
  }
}

TEST(InverseDistance, MatchesGeometryAndNumericDifferentiation) {
  const ExactSighting sighting(2, 0.5);
  const ParameterBlocks& blocks = sighting.blocks;
  const CameraPose view(blocks[0].data(), blocks[1].data(), blocks[2][0], sighting.timing);
  ProjectionJacobian<1> jacobian;
  EXPECT_NEAR(InverseDistance(view, sighting.chart, blocks[3].data(), &jacobian),
              sighting.inverse_distance, 1e-14);

  const auto moved = [&](const Eigen::VectorXd& step) -> Eigen::VectorXd {
    CameraPose other = view;
    other.position += step.head<3>();
    other.camera_from_world *= Exp(-step.segment<3>(3)).toRotationMatrix();
    const Eigen::Vector3d landmark = Eigen::Vector3d(blocks[3].data()) + step.tail<3>();
    return Eigen::VectorXd::Constant(
        1, InverseDistance(other, sighting.chart, landmark.data(), nullptr));
  };
  const Eigen::MatrixXd numeric = NumericJacobian(9, moved);
  EXPECT_TRUE(MatricesAgree(jacobian.by_camera_pose, numeric.leftCols(6), 1e-8));
  EXPECT_TRUE(MatricesAgree(jacobian.by_landmark, numeric.rightCols(3), 1e-8));
}

}  // namespace
}  // namespace marvio
