#include "marvio/marginalization/marginals.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <stdexcept>

namespace marvio {

std::optional<Marginals> Marginals::Of(Information information) {
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(information.hessian);
  if (in_place.info() != Eigen::Success || !information.hessian.diagonal().allFinite()) {
    return std::nullopt;
  }
  Marginals marginals;
  marginals.layout_ = std::move(information.layout);
  marginals.root_ = std::move(information.hessian);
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
  root_.bottomRightCorner(rows, rows).triangularView<Eigen::Lower>().solveInPlace(half);
  return half.transpose() * half;
}

Eigen::MatrixXd Marginals::CovarianceOf(Eigen::MatrixXd weights) const {
  root_.triangularView<Eigen::Lower>().solveInPlace(weights);
  return weights.transpose() * weights;
}

}  // namespace marvio
