#pragma once

#include <span>
#include <vector>

#include "marvio/marginalization/information.h"

namespace marvio {

// Factors as Linearize() gives them, so that a step and the covariance can share that work. The
// factors must outlive this.
class LinearizedFactors {
 public:
  struct Entry {
    const Factor* factor;
    SquareRoot rows;
    double weight;  // the robust one, which `rows` have
  };

  LinearizedFactors(std::span<const Factor> factors, const BlockLookup& lookup);

  // Those that could be evaluated.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  // As CostOf().
  [[nodiscard]] double cost() const { return cost_; }

 private:
  std::vector<Entry> entries_;
  double cost_ = 0;
};

}  // namespace marvio
