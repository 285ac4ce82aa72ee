#pragma once

#include <Eigen/Core>

namespace marvio {

// The eigendecomposition of an information matrix scaled to a unit diagonal: H = D V L V' D.
//
// Blocks in different units differ by many orders of magnitude, so a threshold on H's own
// eigenvalues would discard the real information of the softer ones. After scaling, a small
// eigenvalue means only that columns depend on each other.
class ScaledSpectrum {
 public:
  explicit ScaledSpectrum(const Eigen::MatrixXd& hessian);

  // The number of directions that hold information.
  [[nodiscard]] int rank() const { return rank_; }

  // J with J' J = H, and rank() rows.
  [[nodiscard]] Eigen::MatrixXd Root() const;

  // S for which S S' is a pseudo-inverse of H, with rank() columns.
  [[nodiscard]] Eigen::MatrixXd InverseRoot() const;

 private:
  Eigen::VectorXd scale_;
  Eigen::VectorXd eigenvalues_;
  Eigen::MatrixXd eigenvectors_;
  int rank_ = 0;
};

// The eigenvalues of a symmetric matrix as it is, in rising order.
Eigen::VectorXd Eigenvalues(const Eigen::MatrixXd& symmetric);

// How many independent directions among the orthonormal columns of `basis` hold less information
// than `zero`.
int NullityWithin(const Eigen::MatrixXd& basis, const Eigen::MatrixXd& hessian, double zero);

// The unit eigenvector of a symmetric matrix's smallest eigenvalue.
Eigen::VectorXd WeakestDirection(const Eigen::MatrixXd& symmetric);

// Whether the matrix has an eigenvalue more negative than rounding explains. It costs one
// Cholesky factorization.
bool HasNegativeEigenvalue(const Eigen::MatrixXd& hessian);

}  // namespace marvio
