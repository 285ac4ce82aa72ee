#pragma once

#include <optional>
#include <vector>

#include "marvio/marginalization/information.h"

namespace marvio {

// The marginalization prior: the information that marginalized factors hold on the blocks that
// stay. With x0 for the linearization point, it is the residual
//
//   r(x) = r0 + J (x [-] x0),  or as normal equations  H = J' J,  g(x) = g0 + H (x [-] x0).
//
// J never changes. In particular d(x [-] x0)/dx is taken at x0, where it is the identity: any
// other point would change the null space of J, which must remain the unobservable directions.
class Prior {
 public:
  // Both take a Gaussian over increments to the blocks' current values. x0 is each block's
  // linearization point, so r0 = r(x) - J (x [-] x0).
  Prior(Information information, const BlockLookup& lookup);
  Prior(SquareRoot root, const BlockLookup& lookup);

  [[nodiscard]] const Layout& layout() const { return information_.layout; }
  [[nodiscard]] const Eigen::MatrixXd& hessian() const { return information_.hessian; }
  // The blocks at x0, in the layout's order.
  [[nodiscard]] const std::vector<Block>& linearization_point() const { return x0_; }

  // Returns x [-] x0, where x is the blocks' current values.
  [[nodiscard]] Eigen::VectorXd Displacement(const BlockLookup& lookup) const;

  // Returns H and g(x), over increments to the blocks' current values.
  [[nodiscard]] Information At(const BlockLookup& lookup) const;

  // The cost at x, less that at x0.
  [[nodiscard]] double Cost(const BlockLookup& lookup) const;

  // Adds H and g(x) to `information`, and returns Cost().
  double AddTo(Information& information, const BlockLookup& lookup) const;

  // Returns J and r0. For a prior made from normal equations, each call costs an
  // eigendecomposition.
  [[nodiscard]] SquareRoot Root() const { return root_ ? *root_ : EigenRoot(information_); }

  // This prior with the blocks that `staying` lacks marginalized. The prior is linear, so their
  // current values are not needed.
  [[nodiscard]] Prior Marginal(const Layout& staying) const;

  // This prior after one step of a random walk of a block, which has moved along `sigma` by an
  // unknown amount of about that size. The block's old value is marginalized.
  [[nodiscard]] Prior Diffused(BlockId block, const Eigen::VectorXd& sigma) const;

  // A hash of the blocks' ids and x0.
  [[nodiscard]] std::uint64_t Digest() const;

 private:
  std::vector<Block> x0_;
  Information information_;
  std::optional<SquareRoot> root_;
};

}  // namespace marvio
