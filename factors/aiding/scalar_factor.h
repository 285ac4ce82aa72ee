#pragma once

#include <ceres/sized_cost_function.h>

namespace marvio {

// A measurement of one number. Unlike ceres::NormalPrior it hands no heap matrix to Ceres, which is
// built for other vector instructions.
class ScalarFactor final : public ceres::SizedCostFunction<1, 1> {
 public:
  ScalarFactor(double mean, double sigma) : mean_(mean), sigma_(sigma) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    residuals[0] = (*parameters[0] - mean_) / sigma_;
    if (jacobians != nullptr && jacobians[0] != nullptr) *jacobians[0] = 1 / sigma_;
    return true;
  }

 private:
  double mean_;
  double sigma_;
};

}  // namespace marvio
