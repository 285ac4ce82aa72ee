#pragma once

#include <ceres/cost_function.h>

#include "marvio/marginalization/prior.h"

namespace marvio {

// A prior as a Ceres cost function, r = r0 + J (x [-] x0). Its parameter blocks are those of the
// prior's layout, in that order, and each must be given its manifold in the ceres::Problem. The
// Jacobian in the tangent space is then J at every x. It copies what it needs from the prior.
class PriorCost final : public ceres::CostFunction {
 public:
  explicit PriorCost(const Prior& prior);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  std::vector<Block> x0_;
  SquareRoot root_;
};

// The prior's PriorCost with its block ids, and with no robust loss.
Factor AsFactor(const Prior& prior);

}  // namespace marvio
