#pragma once

#include <ceres/cost_function.h>

#include "marvio/marginalization/factor.h"

namespace marvio {

// A factor as Ceres must see it for first-estimate Jacobians: the residual is taken at the values
// that Ceres passes, and the Jacobian at the first estimate of each block that has one.
class FirstEstimateCost final : public ceres::CostFunction {
 public:
  // Takes the first estimates from `lookup` now. `linearizer` is a buffer that costs may share if
  // they are evaluated one at a time, and must outlive them.
  FirstEstimateCost(const Factor& factor, const BlockLookup& lookup, Linearizer& linearizer);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  std::shared_ptr<const ceres::CostFunction> cost_;
  Linearizer& linearizer_;
  mutable std::vector<Block> blocks_;
};

// Writes a Jacobian in a block's tangent space as Ceres wants it at `value`: row-major, and such
// that multiplying by the manifold's PlusJacobian there gives it back.
void WriteAmbientJacobian(const Block& block, const double* value,
                          const Eigen::Ref<const Eigen::MatrixXd>& tangent, double* ambient);

}  // namespace marvio
