#include "marvio/marginalization/increment_problem.h"

#include <ceres/cost_function.h>

#include <deque>

#include "marvio/marginalization/ceres_settings.h"
#include "marvio/marginalization/partial_root.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {
namespace {

using RowMajorMap = Eigen::Map<Linearizer::Jacobian>;

// A factor as a function of increments to its free blocks. Its Jacobian and its robust weight stay
// those of the start, since one step needs no others.
class IncrementCost final : public ceres::CostFunction {
 public:
  IncrementCost(const LinearizedFactors::Entry& linearized, const Layout& layout,
                const BlockLookup& lookup, Linearizer& linearizer)
      : linearized_(linearized), linearizer_(linearizer) {
    set_num_residuals(linearized.factor->cost->num_residuals());
    start_.reserve(linearized.factor->blocks.size());
    for (const BlockId id : linearized.factor->blocks) {
      const Block& block = start_.emplace_back(lookup(id));
      if (layout.Find(id) == nullptr) continue;
      free_.push_back({start_.size() - 1, linearized.rows.layout.Find(id)->offset});
      mutable_parameter_block_sizes()->push_back(block.tangent_size());
    }
  }

  bool Evaluate(const double* const* increments, double* residuals,
                double** jacobians) const override {
    for (std::size_t i = 0; jacobians != nullptr && i < free_.size(); ++i) {
      const int size = parameter_block_sizes()[i];
      RowMajorMap(jacobians[i], num_residuals(), size) =
          linearized_.rows.jacobian.middleCols(free_[i].column, size);
    }
    moved_ = start_;
    for (std::size_t i = 0; i < free_.size(); ++i) moved_[free_[i].block].Move(increments[i]);
    if (!linearizer_.Evaluate(*linearized_.factor->cost, moved_, false)) return false;
    Eigen::Map<Eigen::VectorXd>(residuals, num_residuals()) =
        linearized_.weight * linearizer_.residual();
    return true;
  }

 private:
  struct FreeBlock {
    std::size_t block;
    int column;
  };

  const LinearizedFactors::Entry& linearized_;
  Linearizer& linearizer_;
  std::vector<Block> start_;
  mutable std::vector<Block> moved_;
  std::vector<FreeBlock> free_;
};

// Some rows of r + J dx, as a function of the blocks that they involve. Ceres takes the Jacobian of
// a residual block for dense, so a triangular one costs it far less in several bands of rows.
class LinearBand final : public ceres::CostFunction {
 public:
  static constexpr int kRows = 24;

  LinearBand(const SquareRoot& root, Eigen::Index first_row)
      : residual_(root.residual.segment(
            first_row, std::min<Eigen::Index>(kRows, root.residual.size() - first_row))),
        jacobian_(root.jacobian.middleRows(first_row, residual_.size())) {
    set_num_residuals(static_cast<int>(residual_.size()));
    for (const Layout::Slot& slot : root.layout.slots()) {
      if (jacobian_.middleCols(slot.offset, slot.size).isZero(0)) continue;
      ids_.push_back(slot.id);
      offsets_.push_back(slot.offset);
      mutable_parameter_block_sizes()->push_back(slot.size);
    }
  }

  [[nodiscard]] const std::vector<BlockId>& ids() const { return ids_; }

  bool Evaluate(const double* const* increments, double* residuals,
                double** jacobians) const override {
    Eigen::Map<Eigen::VectorXd> residual(residuals, num_residuals());
    residual = residual_;
    for (std::size_t i = 0; i < offsets_.size(); ++i) {
      const int size = parameter_block_sizes()[i];
      const auto columns = jacobian_.middleCols(offsets_[i], size);
      residual += columns.lazyProduct(Eigen::Map<const Eigen::VectorXd>(increments[i], size));
      if (jacobians != nullptr) RowMajorMap(jacobians[i], num_residuals(), size) = columns;
    }
    return true;
  }

 private:
  Eigen::VectorBlock<const Eigen::VectorXd> residual_;
  Eigen::Block<const Eigen::MatrixXd> jacobian_;
  std::vector<BlockId> ids_;
  std::vector<int> offsets_;
};

bool IsPrior(const LinearizedFactors::Entry& entry) {
  return dynamic_cast<const PriorCost*>(entry.factor->cost.get()) != nullptr;
}

// The root of `linear` and the priors, of which the other factors share some blocks.
std::optional<PartialRoot> LinearPart(const Layout& layout, const LinearizedFactors& factors,
                                      const Information& linear) {
  const auto is_involved = [&](BlockId id, bool by_prior) {
    return std::ranges::any_of(factors.entries(), [&](const LinearizedFactors::Entry& entry) {
      return entry.factor->Touches(id) && IsPrior(entry) == by_prior;
    });
  };
  Information all(layout.Select(
      [&](BlockId id) { return linear.layout.Find(id) != nullptr || is_involved(id, true); }));
  all.Add(linear);
  for (const LinearizedFactors::Entry& entry : factors.entries()) {
    if (IsPrior(entry)) all.Add(entry.rows);
  }
  return PartialRoot::Of(all,
                         all.layout.Select([&](BlockId id) { return is_involved(id, false); }));
}

std::optional<Increment> StepWithCeres(const Layout& layout, const LinearizedFactors& factors,
                                       const SquareRoot& linear, const BlockLookup& lookup) {
  Eigen::VectorXd step = Eigen::VectorXd::Zero(layout.dimension());
  Linearizer linearizer;
  std::deque<IncrementCost> costs;
  std::deque<LinearBand> bands;
  ceres::Problem problem(BorrowingProblemOptions());
  const auto add = [&](ceres::CostFunction& cost, std::span<const BlockId> ids) {
    std::vector<double*> blocks;
    blocks.reserve(ids.size());
    for (const BlockId id : ids) {
      if (const Layout::Slot* slot = layout.Find(id)) blocks.push_back(&step[slot->offset]);
    }
    if (blocks.empty() || cost.num_residuals() == 0) return;
    problem.AddResidualBlock(&cost, nullptr, blocks);
  };
  for (Eigen::Index row = 0; row < linear.residual.size(); row += LinearBand::kRows) {
    LinearBand& band = bands.emplace_back(linear, row);
    add(band, band.ids());
  }
  for (const LinearizedFactors::Entry& entry : factors.entries()) {
    if (IsPrior(entry)) continue;
    add(costs.emplace_back(entry, layout, lookup, linearizer), entry.factor->blocks);
  }

  ceres::Solver::Summary summary;
  StopAfterSteps stop(1, 0);
  ceres::Solver::Options options = GaussNewtonOptions(stop);
  options.jacobi_scaling = false;  // it changes nothing for a Cholesky factor, and takes time
  ceres::Solve(options, &problem, &summary);
  if (!summary.IsSolutionUsable()) return std::nullopt;
  return Increment{step, summary.initial_cost - summary.final_cost};
}

}  // namespace

std::optional<Increment> SolveIncrement(const Layout& layout, const LinearizedFactors& factors,
                                        const Information& linear, const BlockLookup& lookup) {
  const std::optional<PartialRoot> root = LinearPart(layout, factors, linear);
  if (!root || !std::isfinite(factors.cost() + root->marginal().residual.sum())) {
    return std::nullopt;
  }
  std::optional<Increment> increment = StepWithCeres(layout, factors, root->marginal(), lookup);
  if (!increment) return std::nullopt;
  root->Complete(layout, increment->step);
  increment->gain += root->OwnGain();
  return increment->step.allFinite() ? increment : std::nullopt;
}

}  // namespace marvio
