#pragma once

#include <optional>
#include <vector>

#include "marvio/marginalization/information.h"

namespace marvio {

// The triangular square root of a Gaussian, with some *shared* blocks last. Its last rows are then
// the marginal of those, and its first rows give the best step of all others from their step.
class PartialRoot {
 public:
  // `shared` is a part of the information's layout. Directions without information are damped. As
  // in Levenberg-Marquardt that shortens a step and leaves the solution where it is. The result is
  // empty if no damping makes the information positive definite.
  static std::optional<PartialRoot> Of(const Information& information, const Layout& shared);

  [[nodiscard]] const SquareRoot& marginal() const { return marginal_; }

  // What the cost loses when the other blocks go to their best place.
  [[nodiscard]] double OwnGain() const { return own_residual_.squaredNorm() / 2; }

  // Fills in the other blocks' part of a step, which is laid out as `layout`.
  void Complete(const Layout& layout, Eigen::VectorXd& step) const;

 private:
  Layout own_;
  Eigen::MatrixXd own_columns_;  // the first rows, transposed
  Eigen::VectorXd own_residual_;
  SquareRoot marginal_;
};

}  // namespace marvio
