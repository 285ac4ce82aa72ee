#pragma once

#include <Eigen/Core>
#include <optional>

#include "marvio/marginalization/factor.h"
#include "marvio/marginalization/layout.h"

namespace marvio {

// The cost |r + J dx|^2 / 2 of an increment dx: a Gaussian in square-root form.
struct SquareRoot {
  Layout layout;
  Eigen::MatrixXd jacobian;
  Eigen::VectorXd residual;
};

// The cost dx' H dx / 2 + g' dx of an increment dx: the same Gaussian as normal equations.
//
// A Gaussian that is added to it may involve blocks that its layout lacks. Their rows and columns
// are dropped, which conditions on their current values. Only SchurComplement() marginalizes.
struct Information {
  Information() = default;
  explicit Information(Layout blocks);  // all zero
  explicit Information(const SquareRoot& root);

  void Add(const Information& other) { Add(other.layout, other.hessian, other.gradient); }
  void Add(const SquareRoot& root);
  void Add(const Layout& blocks, const Eigen::MatrixXd& h, const Eigen::VectorXd& g);

  Layout layout;
  Eigen::MatrixXd hessian;
  Eigen::VectorXd gradient;
};

// Linearizes a factor, with its robust weight frozen at the present residual. The result is empty
// if the factor cannot be evaluated.
std::optional<SquareRoot> Linearize(const Factor& factor, const BlockLookup& lookup,
                                    Linearizer& linearizer);

// Marginalizes every block that `staying` lacks. With m for those blocks and r for the rest, H =
// Hrr - Hrm pinv(Hmm) Hmr and g = gr - Hrm pinv(Hmm) gm. Thanks to the pseudo-inverse, Hmm may be
// singular.
Information SchurComplement(const Information& joint, const Layout& staying);

// Marginalizes in square-root form, by a rank-revealing QR decomposition of the Jacobian, which
// never squares the condition number (Demmel et al., 2021).
SquareRoot EliminateByQr(const SquareRoot& joint, const Layout& staying);

// A square root by eigendecomposition, with one row for each direction that holds information.
SquareRoot EigenRoot(const Information& information);

// The parts of `values`, laid out as `from`, that belong to the blocks of `to`; zero elsewhere.
Eigen::VectorXd Gather(const Eigen::VectorXd& values, const Layout& from, const Layout& to);

}  // namespace marvio
