#pragma once

#include <cstdint>

namespace marvio {

// How MarginalizationInfo eliminates blocks. Both forms give the same prior, up to rounding.
enum class PriorForm : std::uint8_t {
  kSchur,       // Schur complement of the normal equations, with an eigendecomposition
  kSquareRoot,  // rank-revealing QR of the stacked Jacobians
};

}  // namespace marvio
