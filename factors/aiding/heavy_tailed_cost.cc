#include "marvio/factors/aiding/heavy_tailed_cost.h"

#include <cmath>

namespace marvio {

HeavyTailedCost::HeavyTailedCost(std::shared_ptr<const ceres::CostFunction> gaussian)
    : gaussian_(std::move(gaussian)) {
  set_num_residuals(gaussian_->num_residuals());
  *mutable_parameter_block_sizes() = gaussian_->parameter_block_sizes();
}

bool HeavyTailedCost::Evaluate(const double* const* parameters, double* residuals,
                               double** jacobians) const {
  constexpr double kCore = 3;
  if (!gaussian_->Evaluate(parameters, residuals, jacobians)) return false;
  for (int row = 0; row < num_residuals(); ++row) {
    const double excess = std::abs(residuals[row]) / kCore;
    if (excess <= 1) continue;
    const double root = std::sqrt(1 + 2 * std::log(excess));
    residuals[row] = std::copysign(kCore * root, residuals[row]);
    for (int block = 0; jacobians != nullptr && block < std::ssize(parameter_block_sizes());
         ++block) {
      if (jacobians[block] == nullptr) continue;
      const int size = parameter_block_sizes()[block];
      for (int i = 0; i < size; ++i) jacobians[block][row * size + i] /= excess * root;
    }
  }
  return true;
}

}  // namespace marvio
