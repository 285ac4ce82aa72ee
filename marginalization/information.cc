#include "marvio/marginalization/information.h"

#include "marvio/marginalization/spectrum.h"

namespace marvio {

Information::Information(Layout blocks)
    : layout(std::move(blocks)),
      hessian(Eigen::MatrixXd::Zero(layout.dimension(), layout.dimension())),
      gradient(Eigen::VectorXd::Zero(layout.dimension())) {}

Information::Information(const SquareRoot& root)
    : layout(root.layout),
      hessian(root.jacobian.transpose() * root.jacobian),
      gradient(root.jacobian.transpose() * root.residual) {}

void Information::Add(const SquareRoot& root) {
  const Eigen::MatrixXd h = root.jacobian.transpose() * root.jacobian;
  Add(root.layout, h, root.jacobian.transpose() * root.residual);
}

void Information::Add(const Layout& blocks, const Eigen::MatrixXd& h, const Eigen::VectorXd& g) {
  const std::vector<Layout::Run> runs = layout.SharedWith(blocks);
  for (const Layout::Run& column : runs) {
    gradient.segment(column.here, column.size) += g.segment(column.there, column.size);
    for (const Layout::Run& row : runs) {
      hessian.block(row.here, column.here, row.size, column.size) +=
          h.block(row.there, column.there, row.size, column.size);
    }
  }
}

std::optional<SquareRoot> Linearize(const Factor& factor, const BlockLookup& lookup,
                                    Linearizer& linearizer) {
  if (!linearizer.EvaluateWeighted(factor, lookup, true)) return std::nullopt;
  SquareRoot root{Layout(factor.blocks, lookup), {}, linearizer.residual()};
  root.jacobian.resize(root.residual.size(), root.layout.dimension());
  int column = 0;
  for (const BlockId id : factor.blocks) {
    const Layout::Slot* slot = root.layout.Find(id);
    if (slot != nullptr) {
      root.jacobian.middleCols(slot->offset, slot->size) =
          linearizer.jacobian().middleCols(column, slot->size);
    }
    column += slot != nullptr ? slot->size : lookup(id).tangent_size();
  }
  return root;
}

Information SchurComplement(const Information& joint, const Layout& staying) {
  Information result(staying);
  result.Add(joint);
  Information leaving(joint.layout.Select([&](BlockId id) { return !staying.Find(id); }));
  if (leaving.layout.dimension() == 0) return result;
  leaving.Add(joint);

  Eigen::MatrixXd cross(staying.dimension(), leaving.layout.dimension());
  const std::vector<Layout::Run> rows = staying.SharedWith(joint.layout);
  for (const Layout::Run& column : leaving.layout.SharedWith(joint.layout)) {
    for (const Layout::Run& row : rows) {
      cross.block(row.here, column.here, row.size, column.size) =
          joint.hessian.block(row.there, column.there, row.size, column.size);
    }
  }
  // With pinv(Hmm) = S S', what leaves is (Hrm S)(Hrm S)'.
  const Eigen::MatrixXd inverse_root = ScaledSpectrum(leaving.hessian).InverseRoot();
  const Eigen::MatrixXd whitened = cross * inverse_root;
  result.hessian.noalias() -= whitened * whitened.transpose();
  result.gradient.noalias() -= whitened * (inverse_root.transpose() * leaving.gradient);
  return result;
}

SquareRoot EigenRoot(const Information& information) {
  const ScaledSpectrum spectrum(information.hessian);
  return {information.layout, spectrum.Root(),
          spectrum.InverseRoot().transpose() * information.gradient};
}

Eigen::VectorXd Gather(const Eigen::VectorXd& values, const Layout& from, const Layout& to) {
  Eigen::VectorXd gathered = Eigen::VectorXd::Zero(to.dimension());
  for (const Layout::Run& run : to.SharedWith(from)) {
    gathered.segment(run.here, run.size) = values.segment(run.there, run.size);
  }
  return gathered;
}

}  // namespace marvio
