#pragma once

#include <algorithm>
#include <vector>

namespace marvio {

// `values` must not be empty.
inline double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace marvio
