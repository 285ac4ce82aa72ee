#include "marvio/marginalization/first_estimate_cost.h"

#include <ceres/autodiff_cost_function.h>
#include <ceres/manifold.h>
#include <ceres/rotation.h>

#include "test/marginalization/linear_graph.h"

namespace marvio {
namespace {

// Nonlinear in both a quaternion and a vector.
struct TurnedProducts {
  template <class T>
  bool operator()(const T* turn, const T* v, T* residuals) const {
    const std::array<T, 3> products = {v[0] * v[1], v[1] * v[2], v[2] * v[0]};
    ceres::QuaternionRotatePoint(turn, products.data(), residuals);
    return v[0] > 0.0;
  }
};

class FirstEstimates : public testing::Test {
 protected:
  using Blocks = std::array<Block, 2>;

  [[nodiscard]] Eigen::Vector3d PlainResidual(const Blocks& blocks) const {
    Eigen::Vector3d residual;
    EXPECT_TRUE(factor_.cost->Evaluate(std::array{blocks[0].data(), blocks[1].data()}.data(),
                                       residual.data(), nullptr));
    return residual;
  }

  [[nodiscard]] Eigen::Matrix3d NumericJacobianAt(const Blocks& blocks, int index) const {
    constexpr double kStep = 1e-6;
    Eigen::Matrix3d jacobian;
    for (int column = 0; column < 3; ++column) {
      const auto moved = [&](double step) {
        Blocks other = blocks;
        other[index].Move((step * Eigen::Vector3d::Unit(column)).eval().data());
        return PlainResidual(other);
      };
      jacobian.col(column) = (moved(kStep) - moved(-kStep)) / (2 * kStep);
    }
    return jacobian;
  }

  // As Ceres does, this moves the values after the cost was made, and applies the manifold at them.
  void ExpectResidualAtValuesAndJacobiansAtLinearizationPoints() {
    const FirstEstimateCost cost(
        factor_, [&](BlockId id) -> const Block& { return blocks_[id.index]; }, linearizer_);
    for (Block& block : blocks_) block.Move(std::array{0.3, -0.2, 0.4}.data());
    const std::array<const double*, 2> values = {blocks_[0].data(), blocks_[1].data()};
    Eigen::Vector3d residual;
    ASSERT_TRUE(cost.Evaluate(values.data(), residual.data(), nullptr));
    EXPECT_EQ(residual, PlainResidual(blocks_));

    Eigen::Matrix<double, 4, 3, Eigen::RowMajor> plus;
    manifold_.PlusJacobian(values[0], plus.data());
    const Blocks points = {blocks_[0].AtLinearizationPoint(), blocks_[1].AtLinearizationPoint()};
    for (const int index : {0, 1}) {
      Linearizer::Jacobian jacobian(3, blocks_[index].size());
      std::array<double*, 2> wanted{};
      wanted[index] = jacobian.data();
      ASSERT_TRUE(cost.Evaluate(values.data(), residual.setZero().data(), wanted.data()));
      EXPECT_LT(LargestDifference(residual, PlainResidual(blocks_)), 1e-12);
      if (index == 0) jacobian = jacobian.lazyProduct(plus).eval();
      EXPECT_LT(LargestDifference(jacobian, NumericJacobianAt(points, index)), 1e-7);
    }
  }

  ceres::QuaternionManifold manifold_;
  // The vector's last number takes no first estimate.
  Blocks blocks_ = {Block({0, 0}, std::array{0.5, -0.5, 0.5, 0.5}, 4, &manifold_),
                    Block({0, 1}, std::array{1.0, 2.0, -1.5}, 2)};
  Factor factor_{
      std::make_shared<ceres::AutoDiffCostFunction<TurnedProducts, 3, 4, 3>>(new TurnedProducts),
      nullptr,
      {{0, 0}, {0, 1}}};
  Linearizer linearizer_;
};

TEST_F(FirstEstimates, WithoutAnyTheCostIsThePlainOne) {
  ExpectResidualAtValuesAndJacobiansAtLinearizationPoints();
}

TEST_F(FirstEstimates, HoldTheJacobiansAndNotTheResidual) {
  for (Block& block : blocks_) {
    block.FixLinearizationPoint();
    ExpectResidualAtValuesAndJacobiansAtLinearizationPoints();
  }
}

TEST_F(FirstEstimates, DoNotHideThatTheValueIsRefused) {
  blocks_[1].FixLinearizationPoint();
  const FirstEstimateCost cost(
      factor_, [&](BlockId id) -> const Block& { return blocks_[id.index]; }, linearizer_);
  *blocks_[1].data() = -1;
  const std::array<const double*, 2> values = {blocks_[0].data(), blocks_[1].data()};
  std::array<double*, 2> jacobians{};
  Eigen::Vector3d residual;
  EXPECT_FALSE(cost.Evaluate(values.data(), residual.data(), jacobians.data()));
}

}  // namespace
}  // namespace marvio
