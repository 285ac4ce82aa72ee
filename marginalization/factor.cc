#include "marvio/marginalization/factor.h"

#include <ceres/cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/manifold.h>

#include <cmath>

namespace marvio {

RobustWeight Weigh(const ceres::LossFunction* loss, double squared_norm) {
  if (loss == nullptr) return {1, squared_norm / 2};
  std::array<double, 3> rho{};
  loss->Evaluate(squared_norm, rho.data());
  return {std::sqrt(rho[1]), rho[0] / 2};
}

bool Linearizer::Evaluate(const ceres::CostFunction& cost, std::span<const Block> blocks,
                          bool with_jacobian) {
  residual_.resize(cost.num_residuals());
  parameters_.resize(blocks.size());
  if (with_jacobian) {
    if (!EvaluateJacobian(cost, blocks)) return false;
    const auto pinned = [](const Block& block) { return block.has_first_estimate(); };
    if (std::none_of(blocks.begin(), blocks.end(), pinned)) return true;
  }
  for (std::size_t i = 0; i < blocks.size(); ++i) parameters_[i] = blocks[i].data();
  return cost.Evaluate(parameters_.data(), residual_.data(), nullptr);
}

bool Linearizer::EvaluateWeighted(const Factor& factor, const BlockLookup& lookup,
                                  bool with_jacobian) {
  blocks_.clear();
  for (const BlockId id : factor.blocks) blocks_.push_back(lookup(id));
  if (!Evaluate(*factor.cost, blocks_, with_jacobian)) return false;
  chi_square_ = residual_.squaredNorm();
  const RobustWeight robust = Weigh(factor.loss.get(), chi_square_);
  cost_ = robust.cost;
  residual_ *= robust.weight;
  if (with_jacobian) jacobian_ *= robust.weight;
  return true;
}

bool Linearizer::EvaluateJacobian(const ceres::CostFunction& cost, std::span<const Block> blocks) {
  const int rows = cost.num_residuals();
  const std::size_t stride = static_cast<std::size_t>(rows) * Block::kMaxSize;
  points_.resize(blocks.size());
  ambient_.resize(stride * blocks.size());
  ambient_blocks_.resize(blocks.size());
  int columns = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    points_[i] = blocks[i].LinearizationPoint();
    parameters_[i] = points_[i].data();
    ambient_blocks_[i] = &ambient_[i * stride];
    columns += blocks[i].tangent_size();
  }
  if (!cost.Evaluate(parameters_.data(), residual_.data(), ambient_blocks_.data())) return false;

  jacobian_.resize(rows, columns);
  for (int column = 0, i = 0; const Block& block : blocks) {
    const Eigen::Map<const Jacobian> ambient(ambient_blocks_[i], rows, block.size());
    auto tangent = jacobian_.middleCols(column, block.tangent_size());
    if (block.manifold() == nullptr) {
      tangent = ambient;
    } else {
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor, Block::kMaxSize,
                    Block::kMaxSize>
          plus(block.size(), block.tangent_size());
      block.manifold()->PlusJacobian(parameters_[i], plus.data());
      tangent = ambient.lazyProduct(plus);
    }
    column += block.tangent_size();
    ++i;
  }
  return true;
}

double CostOf(std::span<const Factor> factors, const BlockLookup& lookup) {
  Linearizer linearizer;
  double cost = 0;
  for (const Factor& factor : factors) {
    if (!linearizer.EvaluateWeighted(factor, lookup, false)) return HUGE_VAL;
    cost += linearizer.cost();
  }
  return cost;
}

}  // namespace marvio
