#include "marvio/marginalization/marginals.h"

#include <algorithm>
#include <stdexcept>

namespace marvio {

Marginals::Marginals(const Information& information)
    : layout_(information.layout), cholesky_(information.hessian) {}

std::optional<Marginals> Marginals::Of(const Information& information) {
  Marginals marginals(information);
  if (marginals.cholesky_.info() != Eigen::Success ||
      !marginals.cholesky_.matrixLLT().diagonal().allFinite()) {
    return std::nullopt;
  }
  return marginals;
}

Eigen::MatrixXd Marginals::Covariance(std::span<const BlockId> wanted) const {
  std::vector<int> columns;
  for (const BlockId id : wanted) {
    const Layout::Slot* slot = layout_.Find(id);
    if (slot == nullptr) throw std::logic_error("covariance of a block that is not in the system");
    for (int i = 0; i < slot->size; ++i) columns.push_back(slot->offset + i);
  }
  // The rows above the first wanted column stay zero, so the last blocks cost the least.
  const int first = columns.empty() ? 0 : std::ranges::min(columns);
  const int rows = layout_.dimension() - first;
  Eigen::MatrixXd half = Eigen::MatrixXd::Zero(rows, std::ssize(columns));
  for (int i = 0; i < half.cols(); ++i) half(columns[i] - first, i) = 1;
  cholesky_.matrixLLT()
      .bottomRightCorner(rows, rows)
      .triangularView<Eigen::Lower>()
      .solveInPlace(half);
  return half.transpose() * half;
}

Eigen::MatrixXd Marginals::CovarianceOf(Eigen::MatrixXd weights) const {
  cholesky_.matrixL().solveInPlace(weights);
  return weights.transpose() * weights;
}

}  // namespace marvio
