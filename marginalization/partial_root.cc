#include "marvio/marginalization/partial_root.h"

#include <Eigen/Cholesky>

namespace marvio {
namespace {

void AppendColumns(const Layout& part, const Layout& whole, std::vector<int>& columns) {
  for (const Layout::Run& run : whole.SharedWith(part)) {
    for (int i = 0; i < run.size; ++i) columns.push_back(run.here + i);
  }
}

}  // namespace

std::optional<PartialRoot> PartialRoot::Of(const Information& information, const Layout& shared) {
  PartialRoot root;
  root.own_ = information.layout.Select([&](BlockId id) { return shared.Find(id) == nullptr; });
  std::vector<int> order;
  AppendColumns(root.own_, information.layout, order);
  AppendColumns(shared, information.layout, order);
  const int own = root.own_.dimension();
  const int rest = shared.dimension();
  // A frame that sees only new landmarks gets nothing from them but rounding errors, of either
  // sign.
  for (const double floor : {1e-12, 1e-9, 1e-6, 1e-3, 1.0}) {
    Eigen::MatrixXd lower = information.hessian(order, order);
    lower.diagonal().array() += std::min(floor, 1e-6) * lower.diagonal().array().abs() + floor;
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(lower);
    if (in_place.info() != Eigen::Success) continue;
    const Eigen::VectorXd residual = in_place.matrixL().solve(information.gradient(order).eval());
    root.own_columns_ = lower.leftCols(own);
    root.own_residual_ = residual.head(own);
    root.marginal_ = {
        shared, lower.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>().transpose(),
        residual.tail(rest)};
    return root;
  }
  return std::nullopt;
}

void PartialRoot::Complete(const Layout& layout, Eigen::VectorXd& step) const {
  const Layout& shared = marginal_.layout;
  Eigen::VectorXd own = -own_residual_ - own_columns_.bottomRows(shared.dimension()).transpose() *
                                             Gather(step, layout, shared);
  own_columns_.topRows(own.size()).triangularView<Eigen::Lower>().transpose().solveInPlace(own);
  step += Gather(own, own_, layout);
}

}  // namespace marvio
