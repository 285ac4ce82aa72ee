#pragma once

#include <ceres/cost_function.h>

#include <memory>

namespace marvio {

// Makes each residual of a whitened cost function robust on its own, where a ceres::LossFunction
// would act on their sum. A residual is Gaussian up to three sigma, and its cost grows only with
// the logarithm from there on. So the data can overrule one gross error and leave the others
// standing.
class HeavyTailedCost final : public ceres::CostFunction {
 public:
  explicit HeavyTailedCost(std::shared_ptr<const ceres::CostFunction> gaussian);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  std::shared_ptr<const ceres::CostFunction> gaussian_;
};

}  // namespace marvio
