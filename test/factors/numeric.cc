#include "test/factors/numeric.h"

#include <ceres/manifold.h>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/factors/geometry/state_blocks.h"

namespace marvio {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

std::vector<const double*> PointersTo(const ParameterBlocks& blocks) {
  std::vector<const double*> pointers;
  for (const std::vector<double>& block : blocks) pointers.push_back(block.data());
  return pointers;
}

// Asks for this block alone, as Ceres does when the others are constant.
Eigen::MatrixXd AnalyticJacobian(const ceres::CostFunction& cost, const ParameterBlocks& blocks,
                                 std::size_t index) {
  RowMajorMatrix ambient(cost.num_residuals(), blocks[index].size());
  std::vector<double*> jacobians(blocks.size(), nullptr);
  jacobians[index] = ambient.data();
  Eigen::VectorXd residual(cost.num_residuals());
  EXPECT_TRUE(cost.Evaluate(PointersTo(blocks).data(), residual.data(), jacobians.data()));
  if (ambient.cols() != kPoseSize) return ambient;
  RowMajorMatrix plus(kPoseSize, kPoseTangentSize);
  ThePoseManifold()->PlusJacobian(blocks[index].data(), plus.data());
  return ambient.lazyProduct(plus);
}

std::vector<double> MovedBlock(const std::vector<double>& block, const Eigen::VectorXd& step) {
  std::vector<double> moved = block;
  if (block.size() == kPoseSize) {
    ThePoseManifold()->Plus(block.data(), step.data(), moved.data());
  } else {
    Eigen::Map<Eigen::VectorXd>(moved.data(), step.size()) += step;
  }
  return moved;
}

}  // namespace

Eigen::VectorXd Draws::Vector(int size, double sigma) {
  Eigen::VectorXd values(size);
  for (double& value : values) value = sigma * normal_(engine_);
  return values;
}

NavState Draws::State() {
  return {0, Vector3(3), Exp(Vector3(1)), Vector3(1), Vector3(0.02), Vector3(0.1)};
}

Eigen::MatrixXd NumericJacobian(
    int columns, const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& function) {
  constexpr double kStep = 1e-6;
  Eigen::MatrixXd jacobian(function(Eigen::VectorXd::Zero(columns)).size(), columns);
  for (int i = 0; i < columns; ++i) {
    const Eigen::VectorXd step = kStep * Eigen::VectorXd::Unit(columns, i);
    jacobian.col(i) = (function(step) - function(-step)) / (2 * kStep);
  }
  return jacobian;
}

testing::AssertionResult MatricesAgree(const Eigen::MatrixXd& actual,
                                       const Eigen::MatrixXd& expected, double tolerance) {
  if ((actual - expected).norm() <= tolerance * expected.norm()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\n" << actual << "\nis not\n" << expected;
}

std::vector<double> PoseBlockOf(const NavState& state) {
  const auto pose = PackPose(state.position, state.world_from_imu);
  return {pose.begin(), pose.end()};
}

std::vector<double> MotionBlockOf(const NavState& state) {
  const auto motion = PackMotion(state);
  return {motion.begin(), motion.end()};
}

Eigen::VectorXd ResidualOf(const ceres::CostFunction& cost, const ParameterBlocks& blocks) {
  Eigen::VectorXd residual = Eigen::VectorXd::Zero(cost.num_residuals());
  EXPECT_TRUE(cost.Evaluate(PointersTo(blocks).data(), residual.data(), nullptr));
  return residual;
}

void ExpectExactJacobians(const ceres::CostFunction& cost, const ParameterBlocks& blocks) {
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Eigen::MatrixXd analytic = AnalyticJacobian(cost, blocks, i);
    const Eigen::MatrixXd numeric =
        NumericJacobian(static_cast<int>(analytic.cols()), [&](const Eigen::VectorXd& step) {
          ParameterBlocks moved = blocks;
          moved[i] = MovedBlock(blocks[i], step);
          return ResidualOf(cost, moved);
        });
    EXPECT_TRUE(MatricesAgree(analytic, numeric, 1e-7)) << "block " << i;
  }
}

NavState Perturbed(NavState state, const Eigen::VectorXd& error) {
  state.position += error.segment<3>(kPosition);
  state.world_from_imu = Exp(error.segment<3>(kRotation)) * state.world_from_imu;
  state.velocity += error.segment<3>(kVelocity);
  state.gyro_bias += error.segment<3>(kGyroBias);
  state.accel_bias += error.segment<3>(kAccelBias);
  return state;
}

Eigen::VectorXd StateDifference(const NavState& a, const NavState& b) {
  Eigen::VectorXd difference(kStateSize);
  difference << a.position - b.position, Log(a.world_from_imu * b.world_from_imu.conjugate()),
      a.velocity - b.velocity, a.gyro_bias - b.gyro_bias, a.accel_bias - b.accel_bias;
  return difference;
}

NavState InAnotherGauge(NavState state) {
  const Eigen::Quaterniond turn = Exp({0, 0, 1.3});
  state.position = turn * state.position + Eigen::Vector3d(5, -7, 2);
  state.world_from_imu = turn * state.world_from_imu;
  state.velocity = turn * state.velocity;
  return state;
}

}  // namespace marvio
