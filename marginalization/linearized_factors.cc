#include "marvio/marginalization/linearized_factors.h"

#include <cmath>

namespace marvio {

LinearizedFactors::LinearizedFactors(std::span<const Factor> factors, const BlockLookup& lookup) {
  Linearizer linearizer;
  entries_.reserve(factors.size());
  for (const Factor& factor : factors) {
    std::optional<SquareRoot> rows = Linearize(factor, lookup, linearizer);
    cost_ += rows ? linearizer.cost() : HUGE_VAL;
    if (!rows) continue;
    entries_.emplace_back(&factor, std::move(*rows),
                          Weigh(factor.loss.get(), linearizer.chi_square()).weight);
  }
}

}  // namespace marvio
