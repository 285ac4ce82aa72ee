#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>
#include <vector>

#include "marvio/marginalization/block.h"

namespace ceres {
class CostFunction;
class LossFunction;
}  // namespace ceres

namespace marvio {

// A term of the cost: a Ceres cost function, its robust loss, and the ids of its parameter blocks
// in the order that the cost function expects.
struct Factor {
  std::shared_ptr<const ceres::CostFunction> cost;
  std::shared_ptr<const ceres::LossFunction> loss;  // null for plain least squares
  std::vector<BlockId> blocks;

  [[nodiscard]] bool Touches(BlockId id) const {
    return std::find(blocks.begin(), blocks.end(), id) != blocks.end();
  }
};

// A robust loss rho at one squared residual norm s, as in iteratively reweighted least squares.
// `weight` is sqrt(rho'(s)), and multiplies the residual and its Jacobian. `cost` is rho(s) / 2.
struct RobustWeight {
  double weight = 1;
  double cost = 0;
};
RobustWeight Weigh(const ceres::LossFunction* loss, double squared_norm);

// Evaluates factors, with the residual at the blocks' current values and the Jacobian at their
// linearization points. First-estimate Jacobians are implemented here, so no cost function needs to
// know of them. Each call overwrites the results of the last, and reuses its buffers.
class Linearizer {
 public:
  using Jacobian = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  // Computes residual(), and jacobian() if asked. Returns false if the cost function fails.
  bool Evaluate(const ceres::CostFunction& cost, std::span<const Block> blocks, bool with_jacobian);

  // As Evaluate(), and then multiplies both by the robust weight of the present residual.
  bool EvaluateWeighted(const Factor& factor, const BlockLookup& lookup, bool with_jacobian);

  [[nodiscard]] const Eigen::VectorXd& residual() const { return residual_; }
  // The Jacobian in the tangent space, with the blocks side by side in the factor's order.
  [[nodiscard]] const Jacobian& jacobian() const { return jacobian_; }
  // The robust cost and the squared residual norm of the last EvaluateWeighted().
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] double chi_square() const { return chi_square_; }  // before the weight

 private:
  bool EvaluateJacobian(const ceres::CostFunction& cost, std::span<const Block> blocks);

  Eigen::VectorXd residual_;
  Jacobian jacobian_;
  double cost_ = 0;
  double chi_square_ = 0;
  std::vector<Block> blocks_;
  std::vector<Block::Values> points_;
  std::vector<const double*> parameters_;
  std::vector<double> ambient_;
  std::vector<double*> ambient_blocks_;
};

// The sum of the factors' robust costs. Infinite if one cannot be evaluated.
double CostOf(std::span<const Factor> factors, const BlockLookup& lookup);

}  // namespace marvio
