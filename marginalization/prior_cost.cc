#include "marvio/marginalization/prior_cost.h"

#include "marvio/marginalization/first_estimate_cost.h"

namespace marvio {

PriorCost::PriorCost(const Prior& prior) : x0_(prior.linearization_point()), root_(prior.Root()) {
  set_num_residuals(static_cast<int>(root_.residual.size()));
  for (const Block& block : x0_) mutable_parameter_block_sizes()->push_back(block.size());
}

bool PriorCost::Evaluate(const double* const* parameters, double* residuals,
                         double** jacobians) const {
  Eigen::VectorXd displacement(root_.layout.dimension());
  for (std::size_t i = 0; i < x0_.size(); ++i) {
    const Layout::Slot& slot = root_.layout.slots()[i];
    x0_[i].DifferenceTo(parameters[i], &displacement[slot.offset]);
    if (jacobians == nullptr) continue;
    WriteAmbientJacobian(x0_[i], parameters[i], root_.jacobian.middleCols(slot.offset, slot.size),
                         jacobians[i]);
  }
  Eigen::Map<Eigen::VectorXd>(residuals, num_residuals()) =
      root_.residual + root_.jacobian * displacement;
  return true;
}

Factor AsFactor(const Prior& prior) {
  return {std::make_shared<PriorCost>(prior), nullptr, prior.layout().Ids()};
}

}  // namespace marvio
