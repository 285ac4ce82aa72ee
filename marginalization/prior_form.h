#pragma once

#include <cstdint>

namespace marvio {

enum class PriorForm : std::uint8_t {
  kSchur,       // Schur complement of the normal equations, with an eigendecomposition
  kSquareRoot,  // rank-revealing QR of the stacked Jacobians
};

}  // namespace marvio
