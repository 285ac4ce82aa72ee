#pragma once

#include <ceres/cost_function.h>

#include "marvio/marginalization/prior.h"

namespace marvio {

// A prior as a Ceres cost function: r = r0 + J (x [-] x0), with the blocks in the prior's order.
class PriorCost final : public ceres::CostFunction {
 public:
  explicit PriorCost(const Prior& prior);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  std::vector<Block> x0_;
  SquareRoot root_;
};

Factor AsFactor(const Prior& prior);

}  // namespace marvio
