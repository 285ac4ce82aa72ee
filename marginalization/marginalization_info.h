#pragma once

#include <span>
#include <vector>

#include "marvio/marginalization/prior.h"
#include "marvio/marginalization/prior_form.h"

namespace marvio {

// Carries out one marginalization of a sliding window (Sibley, Matthies and Sukhatme, 2010). It has
// the role of the class of this name in VINS-Mono (Qin, Li and Shen, 2018). docs/marginalization.md
// derives the result.
//
// Add every factor that touches the leaving blocks, and the old prior. Marginalize() then returns
// the prior that replaces them all. The caller must stop using those factors, or they count twice.
//
// Factors are linearized as they are added, and their robust weights are frozen there. The blocks
// must not move until Marginalize().
class MarginalizationInfo {
 public:
  MarginalizationInfo(BlockLookup lookup, PriorForm form)
      : lookup_(std::move(lookup)), form_(form) {}

  // Returns the factor's chi-square, before its robust weight. A factor that cannot be evaluated
  // adds nothing and returns nothing.
  std::optional<double> Add(const Factor& factor);

  // The prior must outlive this object.
  void Add(const Prior& prior) { priors_.push_back(&prior); }

  // These add a Gaussian over increments to the blocks' current values.
  void Add(SquareRoot rows) { rows_.push_back(std::move(rows)); }
  void Add(Information information) { normal_equations_.push_back(std::move(information)); }

  // Marginalizes `private_block` out of `part`, and adds the result. No factor outside `part` may
  // touch that block. Eliminating a landmark among its own few factors is far cheaper than in the
  // whole system, and gives the same prior.
  void AddWithout(const MarginalizationInfo& part, BlockId private_block);

  // The sum of all that was added, over increments to the blocks' current values.
  [[nodiscard]] Information Joint() const;
  [[nodiscard]] SquareRoot Stacked() const;

  // Returns the prior on all blocks that were added and are not in `leaving`.
  [[nodiscard]] Prior Marginalize(std::span<const BlockId> leaving) const;

 private:
  [[nodiscard]] Layout JointLayout() const;

  BlockLookup lookup_;
  PriorForm form_;
  Linearizer linearizer_;
  std::vector<const Prior*> priors_;
  std::vector<SquareRoot> rows_;
  std::vector<Information> normal_equations_;
};

}  // namespace marvio
