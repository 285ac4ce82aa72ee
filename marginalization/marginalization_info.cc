#include "marvio/marginalization/marginalization_info.h"

namespace marvio {
namespace {

Layout Without(const Layout& layout, std::span<const BlockId> leaving) {
  return layout.Select(
      [&](BlockId id) { return std::find(leaving.begin(), leaving.end(), id) == leaving.end(); });
}

}  // namespace

std::optional<double> MarginalizationInfo::Add(const Factor& factor) {
  std::optional<SquareRoot> rows = Linearize(factor, lookup_, linearizer_);
  if (!rows) return std::nullopt;
  rows_.push_back(std::move(*rows));
  return linearizer_.chi_square();
}

void MarginalizationInfo::AddWithout(const MarginalizationInfo& part, BlockId private_block) {
  const Layout staying = Without(part.JointLayout(), {&private_block, 1});
  if (form_ == PriorForm::kSchur) {
    Add(SchurComplement(part.Joint(), staying));
  } else {
    rows_.push_back(EliminateByQr(part.Stacked(), staying));
  }
}

Information MarginalizationInfo::Joint() const {
  Information joint(JointLayout());
  for (const Prior* prior : priors_) prior->AddTo(joint, lookup_);
  for (const SquareRoot& rows : rows_) joint.Add(rows);
  for (const Information& information : normal_equations_) joint.Add(information);
  return joint;
}

Prior MarginalizationInfo::Marginalize(std::span<const BlockId> leaving) const {
  if (form_ == PriorForm::kSchur) {
    const Information joint = Joint();
    return {SchurComplement(joint, Without(joint.layout, leaving)), lookup_};
  }
  const SquareRoot joint = Stacked();
  return {EliminateByQr(joint, Without(joint.layout, leaving)), lookup_};
}

Layout MarginalizationInfo::JointLayout() const {
  std::vector<BlockId> ids;
  const auto collect = [&](const Layout& layout) {
    for (const Layout::Slot& slot : layout.slots()) ids.push_back(slot.id);
  };
  for (const Prior* prior : priors_) collect(prior->layout());
  for (const SquareRoot& rows : rows_) collect(rows.layout);
  for (const Information& information : normal_equations_) collect(information.layout);
  return {std::move(ids), lookup_};
}

SquareRoot MarginalizationInfo::Stacked() const {
  std::vector<SquareRoot> parts = rows_;
  for (const Prior* prior : priors_) {
    SquareRoot& root = parts.emplace_back(prior->Root());
    root.residual.noalias() += root.jacobian * prior->Displacement(lookup_);
  }
  for (const Information& information : normal_equations_) parts.push_back(EigenRoot(information));

  Eigen::Index height = 0;
  for (const SquareRoot& part : parts) height += part.residual.size();
  SquareRoot stack{JointLayout(), {}, Eigen::VectorXd(height)};
  stack.jacobian.setZero(height, stack.layout.dimension());
  Eigen::Index row = 0;
  for (const SquareRoot& part : parts) {
    const Eigen::Index rows = part.residual.size();
    stack.residual.segment(row, rows) = part.residual;
    for (const Layout::Run& run : stack.layout.SharedWith(part.layout)) {
      stack.jacobian.block(row, run.here, rows, run.size) =
          part.jacobian.middleCols(run.there, run.size);
    }
    row += rows;
  }
  return stack;
}

}  // namespace marvio
