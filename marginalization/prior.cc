#include "marvio/marginalization/prior.h"

#include <bit>

namespace marvio {
namespace {

std::vector<Block> LinearizationPoints(const Layout& layout, const BlockLookup& lookup) {
  std::vector<Block> blocks;
  blocks.reserve(layout.slots().size());
  for (const Layout::Slot& slot : layout.slots()) {
    blocks.push_back(lookup(slot.id).AtLinearizationPoint());
  }
  return blocks;
}

}  // namespace

Prior::Prior(Information information, const BlockLookup& lookup)
    : x0_(LinearizationPoints(information.layout, lookup)), information_(std::move(information)) {
  information_.gradient.noalias() -= information_.hessian * Displacement(lookup);
}

Prior::Prior(SquareRoot root, const BlockLookup& lookup) : Prior(Information(root), lookup) {
  root.residual.noalias() -= root.jacobian * Displacement(lookup);
  root_ = std::move(root);
}

Eigen::VectorXd Prior::Displacement(const BlockLookup& lookup) const {
  Eigen::VectorXd displacement(layout().dimension());
  for (std::size_t i = 0; i < x0_.size(); ++i) {
    x0_[i].DifferenceTo(lookup(x0_[i].id()).data(), &displacement[layout().slots()[i].offset]);
  }
  return displacement;
}

Information Prior::At(const BlockLookup& lookup) const {
  Information information(layout());
  AddTo(information, lookup);
  return information;
}

double Prior::Cost(const BlockLookup& lookup) const {
  Information nothing;
  return AddTo(nothing, lookup);
}

double Prior::AddTo(Information& information, const BlockLookup& lookup) const {
  const Eigen::VectorXd displacement = Displacement(lookup);
  const Eigen::VectorXd gradient = information_.gradient + hessian() * displacement;
  information.Add(layout(), hessian(), gradient);
  return displacement.dot(information_.gradient + gradient) / 2;
}

// With d for the step, the covariance grows by d d'. Both forms are Woodbury's identity for that.
Prior Prior::Diffused(BlockId block, const Eigen::VectorXd& sigma) const {
  const Layout::Slot& slot = *layout().Find(block);
  const Eigen::VectorXd lost = hessian().middleCols(slot.offset, slot.size) * sigma;
  const double widening = 1 + sigma.dot(lost.segment(slot.offset, slot.size));
  Prior diffused = *this;
  diffused.information_.hessian.noalias() -= lost / widening * lost.transpose();
  diffused.information_.gradient -=
      lost / widening * sigma.dot(information_.gradient.segment(slot.offset, slot.size));
  if (root_) {
    const Eigen::VectorXd seen = root_->jacobian.middleCols(slot.offset, slot.size) * sigma;
    const Eigen::VectorXd shrunk = seen / (widening + std::sqrt(widening));
    diffused.root_ = {layout(), root_->jacobian - shrunk * lost.transpose(),
                      root_->residual - shrunk * seen.dot(root_->residual)};
  }
  return diffused;
}

Prior Prior::Marginal(const Layout& staying) const {
  const auto at_x0 = [this](BlockId id) -> const Block& {
    return *std::ranges::find(x0_, id, &Block::id);
  };
  return {SchurComplement(information_, staying), at_x0};
}

std::uint64_t Prior::Digest() const {
  // FNV-1a over words: unlike std::hash, it is the same with every standard library.
  std::uint64_t digest = 0xcbf29ce484222325;
  const auto mix = [&](std::uint64_t word) { digest = (digest ^ word) * 0x100000001b3; };
  for (const Block& block : x0_) {
    mix(block.id().kind);
    mix(block.id().index);
    for (int i = 0; i < block.size(); ++i) mix(std::bit_cast<std::uint64_t>(block.data()[i]));
  }
  return digest;
}

}  // namespace marvio
