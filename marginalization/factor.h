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

// A cost function on named blocks.
struct Factor {
  std::shared_ptr<const ceres::CostFunction> cost;
  std::shared_ptr<const ceres::LossFunction> loss;  // null for plain least squares
  std::vector<BlockId> blocks;

  [[nodiscard]] bool Touches(BlockId id) const {
    return std::find(blocks.begin(), blocks.end(), id) != blocks.end();
  }
};

// A robust loss as a weight on one residual and its Jacobian, and the cost that it stands for.
struct RobustWeight {
  double weight = 1;
  double cost = 0;
};
RobustWeight Weigh(const ceres::LossFunction* loss, double squared_norm);

// Evaluates factors with the residual at the blocks' values and the Jacobian at their
// linearization points. This is all there is to first-estimate Jacobians: no cost function knows
// of them. It keeps its buffers between calls.
class Linearizer {
 public:
  using Jacobian = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  // False if the cost function refuses the point.
  bool Evaluate(const ceres::CostFunction& cost, std::span<const Block> blocks, bool with_jacobian);

  // As Evaluate(), and then frozen at the loss's present weight.
  bool EvaluateWeighted(const Factor& factor, const BlockLookup& lookup, bool with_jacobian);

  [[nodiscard]] const Eigen::VectorXd& residual() const { return residual_; }
  // In tangent space, with the blocks side by side in the factor's order.
  [[nodiscard]] const Jacobian& jacobian() const { return jacobian_; }
  // Of the last EvaluateWeighted().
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
