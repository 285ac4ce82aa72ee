#include "marvio/marginalization/increment_problem.h"

#include <ceres/cost_function.h>

#include <deque>

#include "marvio/marginalization/ceres_settings.h"

namespace marvio {
namespace {

using RowMajorMap = Eigen::Map<Linearizer::Jacobian>;

// A factor as a function of increments to its free blocks.
class IncrementCost final : public ceres::CostFunction {
 public:
  IncrementCost(const Factor& factor, const Layout& layout, const BlockLookup& lookup,
                Linearizer& linearizer)
      : cost_(*factor.cost), linearizer_(linearizer) {
    set_num_residuals(cost_.num_residuals());
    int column = 0;
    for (const BlockId id : factor.blocks) {
      const Block& block = start_.emplace_back(lookup(id));
      if (layout.Find(id) != nullptr) {
        free_.push_back({start_.size() - 1, column});
        mutable_parameter_block_sizes()->push_back(block.tangent_size());
      }
      column += block.tangent_size();
    }
  }

  bool Evaluate(const double* const* increments, double* residuals,
                double** jacobians) const override {
    moved_ = start_;
    for (std::size_t i = 0; i < free_.size(); ++i) moved_[free_[i].block].Move(increments[i]);
    if (!linearizer_.Evaluate(cost_, moved_, jacobians != nullptr)) return false;
    std::copy_n(linearizer_.residual().data(), num_residuals(), residuals);
    for (std::size_t i = 0; jacobians != nullptr && i < free_.size(); ++i) {
      const int size = parameter_block_sizes()[i];
      RowMajorMap(jacobians[i], num_residuals(), size) =
          linearizer_.jacobian().middleCols(free_[i].column, size);
    }
    return true;
  }

 private:
  struct FreeBlock {
    std::size_t block;
    int column;
  };

  const ceres::CostFunction& cost_;
  Linearizer& linearizer_;
  std::vector<Block> start_;
  mutable std::vector<Block> moved_;
  std::vector<FreeBlock> free_;
};

// r + J dx
class LinearCost final : public ceres::CostFunction {
 public:
  explicit LinearCost(const SquareRoot& root) : root_(root) {
    set_num_residuals(static_cast<int>(root.residual.size()));
    for (const Layout::Slot& slot : root.layout.slots()) {
      mutable_parameter_block_sizes()->push_back(slot.size);
    }
  }

  bool Evaluate(const double* const* increments, double* residuals,
                double** jacobians) const override {
    Eigen::Map<Eigen::VectorXd> residual(residuals, num_residuals());
    residual = root_.residual;
    for (std::size_t i = 0; const Layout::Slot& slot : root_.layout.slots()) {
      const auto columns = root_.jacobian.middleCols(slot.offset, slot.size);
      residual.noalias() += columns * Eigen::Map<const Eigen::VectorXd>(increments[i], slot.size);
      if (jacobians != nullptr) RowMajorMap(jacobians[i], num_residuals(), slot.size) = columns;
      ++i;
    }
    return true;
  }

 private:
  const SquareRoot& root_;
};

}  // namespace

Increment SolveIncrement(const Layout& layout, std::span<const Factor> factors,
                         const SquareRoot& linear, const BlockLookup& lookup, int steps) {
  Increment increment{Eigen::VectorXd::Zero(layout.dimension())};
  Linearizer linearizer;
  std::deque<IncrementCost> costs;
  LinearCost linear_cost(linear);
  ceres::Problem problem(BorrowingProblemOptions());
  const auto add = [&](ceres::CostFunction& cost, const ceres::LossFunction* loss,
                       std::span<const BlockId> ids) {
    std::vector<double*> blocks;
    for (const BlockId id : ids) {
      if (const Layout::Slot* slot = layout.Find(id)) {
        blocks.push_back(&increment.step[slot->offset]);
      }
    }
    if (blocks.empty() || cost.num_residuals() == 0) return;
    // Ceres only reads a loss, but takes it as mutable.
    problem.AddResidualBlock(&cost, const_cast<ceres::LossFunction*>(loss), blocks);
  };
  add(linear_cost, nullptr, linear.layout.Ids());
  for (const Factor& factor : factors) {
    add(costs.emplace_back(factor, layout, lookup, linearizer), factor.loss.get(), factor.blocks);
  }

  ceres::Solver::Summary summary;
  StopAfterSteps stop(steps, 0);
  ceres::Solve(GaussNewtonOptions(stop), &problem, &summary);
  increment.initial_cost = summary.initial_cost;
  increment.final_cost = summary.final_cost;
  increment.usable = summary.IsSolutionUsable() && increment.step.allFinite();
  return increment;
}

}  // namespace marvio
