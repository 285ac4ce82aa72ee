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
// Whatever is added to it may name blocks that its layout lacks. Those are held fixed, which is
// conditioning; only SchurComplement() integrates a block out.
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

// The linearization of a factor, with its robust weight frozen. Empty if it cannot be evaluated.
std::optional<SquareRoot> Linearize(const Factor& factor, const BlockLookup& lookup,
                                    Linearizer& linearizer);

// Integrates out every block that `staying` lacks: H = Hrr - Hrm pinv(Hmm) Hmr, and g likewise.
// A direction that holds no information passes none on.
Information SchurComplement(const Information& joint, const Layout& staying);

// The same on stacked rows, by rank-revealing QR, which never squares the condition number.
SquareRoot EliminateByQr(const SquareRoot& joint, const Layout& staying);

// A square root by eigendecomposition, with one row for each direction that holds information.
SquareRoot EigenRoot(const Information& information);

// A square root by Cholesky of H + diag(damping). Empty if that is not positive definite.
std::optional<SquareRoot> CholeskyRoot(const Information& information,
                                       const Eigen::VectorXd& damping);

// The parts of `values`, laid out as `from`, that belong to the blocks of `to`; zero elsewhere.
Eigen::VectorXd Gather(const Eigen::VectorXd& values, const Layout& from, const Layout& to);

}  // namespace marvio
