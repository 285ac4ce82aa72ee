#pragma once

#include <algorithm>
#include <vector>

namespace marvio {

// The value below which `fraction` of them lie; zero if there are none.
template <class T>
T Quantile(std::vector<T> values, double fraction) {
  if (values.empty()) return T();
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(fraction * (values.size() - 1) + 0.5);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

}  // namespace marvio
