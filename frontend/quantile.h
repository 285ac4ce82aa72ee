#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace marvio {

// Returns the element below which `fraction` of the values lie, or zero if there are none.
template <class T>
T Quantile(std::vector<T> values, double fraction) {
  if (values.empty()) return T();
  const auto nth = values.begin() + std::lround(fraction * (values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

template <class T>
T Median(std::vector<T> values) {
  return Quantile(std::move(values), 0.5);
}

}  // namespace marvio
