#pragma once

#include <Eigen/Core>
#include <cmath>

namespace marvio {

// Overwrites the lower triangle of a positive semidefinite H with L, for which L L' = H.
//
// A variable that the earlier ones already explain, such as the depth of a landmark that was seen
// from one place only, gets a huge pivot. Solving with L then holds it at zero. Nothing couples to
// a direction without information, so a Schur complement formed with L is still exact. Damping H
// would not be: it tells where in the world the landmark lies, which no sensor knows.
template <class Matrix>
void SemidefiniteCholesky(Matrix& hessian) {
  constexpr double kRounding = 1e-13;  // of a variable's own information
  constexpr double kHeldPivot = 1e50;
  const Eigen::Index size = hessian.rows();
  for (Eigen::Index j = 0; j < size; ++j) {
    const double own = hessian(j, j);
    auto column = hessian.col(j).tail(size - j);
    column.noalias() -= hessian.bottomLeftCorner(size - j, j) * hessian.row(j).head(j).transpose();
    if (column[0] <= kRounding * own) {
      column.setZero();
      column[0] = kHeldPivot;
    } else {
      column /= std::sqrt(column[0]);
    }
  }
}

}  // namespace marvio
