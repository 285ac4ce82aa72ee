#include "marvio/marginalization/first_estimate_cost.h"

#include <ceres/manifold.h>

namespace marvio {

FirstEstimateCost::FirstEstimateCost(const Factor& factor, const BlockLookup& lookup,
                                     Linearizer& linearizer)
    : cost_(factor.cost), linearizer_(linearizer) {
  set_num_residuals(cost_->num_residuals());
  *mutable_parameter_block_sizes() = cost_->parameter_block_sizes();
  blocks_.reserve(factor.blocks.size());
  for (const BlockId id : factor.blocks) blocks_.push_back(lookup(id));
}

bool FirstEstimateCost::Evaluate(const double* const* parameters, double* residuals,
                                 double** jacobians) const {
  if (jacobians == nullptr) return cost_->Evaluate(parameters, residuals, nullptr);
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    std::copy_n(parameters[i], blocks_[i].size(), blocks_[i].data());
  }
  if (!linearizer_.Evaluate(*cost_, blocks_, true)) return false;
  std::copy_n(linearizer_.residual().data(), num_residuals(), residuals);
  const Eigen::MatrixXd tangent = linearizer_.jacobian();
  for (int i = 0, column = 0; const Block& block : blocks_) {
    WriteAmbientJacobian(block, parameters[i], tangent.middleCols(column, block.tangent_size()),
                         jacobians[i]);
    column += block.tangent_size();
    ++i;
  }
  return true;
}

void WriteAmbientJacobian(const Block& block, const double* value,
                          const Eigen::Ref<const Eigen::MatrixXd>& tangent, double* ambient) {
  if (ambient == nullptr) return;
  Eigen::Map<Linearizer::Jacobian> jacobian(ambient, tangent.rows(), block.size());
  if (block.manifold() == nullptr) {
    jacobian = tangent;
    return;
  }
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor, Block::kMaxSize,
                Block::kMaxSize>
      minus(block.tangent_size(), block.size());
  block.manifold()->MinusJacobian(value, minus.data());
  jacobian = tangent.lazyProduct(minus);
}

}  // namespace marvio
