#include "marvio/marginalization/spectrum.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace marvio {
namespace {

// Scaled eigenvalues carry a rounding error of some 1e-15 times the largest.
constexpr double kSmallestEigenvalue = 1e-13;
constexpr double kClearlyNegative = 1e-6;

using EigenSolver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

Eigen::VectorXd UnitDiagonalScale(const Eigen::MatrixXd& hessian) {
  return hessian.diagonal().unaryExpr([](double h) { return h > 0 ? std::sqrt(h) : 1.0; });
}

Eigen::MatrixXd Scaled(const Eigen::MatrixXd& hessian, const Eigen::VectorXd& scale) {
  const Eigen::VectorXd inverse = scale.cwiseInverse();
  return inverse.asDiagonal() * hessian * inverse.asDiagonal();
}

}  // namespace

ScaledSpectrum::ScaledSpectrum(const Eigen::MatrixXd& hessian)
    : scale_(UnitDiagonalScale(hessian)) {
  if (hessian.size() == 0) return;
  const EigenSolver solver(Scaled(hessian, scale_));
  eigenvalues_ = solver.eigenvalues();
  eigenvectors_ = solver.eigenvectors();
  const double threshold = kSmallestEigenvalue * std::max(1.0, eigenvalues_.maxCoeff());
  rank_ = static_cast<int>((eigenvalues_.array() > threshold).count());
}

Eigen::MatrixXd ScaledSpectrum::Root() const {
  const Eigen::VectorXd roots = eigenvalues_.tail(rank_).cwiseSqrt();
  return roots.asDiagonal() * eigenvectors_.rightCols(rank_).transpose() * scale_.asDiagonal();
}

Eigen::MatrixXd ScaledSpectrum::InverseRoot() const {
  const Eigen::VectorXd roots = eigenvalues_.tail(rank_).cwiseSqrt().cwiseInverse();
  return scale_.cwiseInverse().asDiagonal() * eigenvectors_.rightCols(rank_) * roots.asDiagonal();
}

Eigen::VectorXd Eigenvalues(const Eigen::MatrixXd& symmetric) {
  return EigenSolver(symmetric, Eigen::EigenvaluesOnly).eigenvalues();
}

int NullityWithin(const Eigen::MatrixXd& basis, const Eigen::MatrixXd& hessian, double zero) {
  if (basis.cols() == 0) return 0;
  const Eigen::VectorXd eigenvalues = Eigenvalues(basis.transpose() * hessian * basis);
  return static_cast<int>((eigenvalues.array() < zero).count());
}

Eigen::VectorXd WeakestDirection(const Eigen::MatrixXd& symmetric) {
  return EigenSolver(symmetric).eigenvectors().col(0);
}

bool HasNegativeEigenvalue(const Eigen::MatrixXd& hessian) {
  if (hessian.size() == 0) return false;
  // Where a Schur complement cancels to zero, what is left is rounding of either sign.
  const double rounding = kSmallestEigenvalue * hessian.diagonal().maxCoeff();
  Eigen::MatrixXd lifted = hessian;
  lifted.diagonal().array() +=
      kClearlyNegative * hessian.diagonal().array().abs() + rounding + 1e-6;
  return Eigen::LLT<Eigen::MatrixXd>(lifted).info() != Eigen::Success;
}

}  // namespace marvio
