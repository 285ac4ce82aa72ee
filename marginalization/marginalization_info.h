#pragma once

#include <span>
#include <vector>

#include "marvio/marginalization/prior.h"
#include "marvio/marginalization/prior_form.h"

namespace marvio {

// One marginalization. Add everything that touches the leaving blocks, the old prior included,
// and Marginalize() returns the prior that replaces it all. The caller must then stop using those
// factors, or they count twice.
//
// Factors are linearized as they are added, and their robust weights freeze there. The blocks must
// not move until Marginalize().
class MarginalizationInfo {
 public:
  MarginalizationInfo(BlockLookup lookup, PriorForm form)
      : lookup_(std::move(lookup)), form_(form) {}

  // Returns the factor's chi-square, before its robust weight. A factor that cannot be evaluated
  // adds nothing and returns nothing.
  std::optional<double> Add(const Factor& factor);

  // The prior must outlive this object.
  void Add(const Prior& prior) { priors_.push_back(&prior); }

  // A Gaussian over increments to the blocks' current values.
  void Add(SquareRoot rows) { rows_.push_back(std::move(rows)); }
  void Add(Information information) { normal_equations_.push_back(std::move(information)); }

  // Takes all that `part` holds, less a block that nothing else touches. Eliminating a landmark
  // among its own few factors is far cheaper than in the whole system, and gives the same prior.
  void AddWithout(const MarginalizationInfo& part, BlockId private_block);

  // All that was added, over increments to the current values.
  [[nodiscard]] Information Joint() const;
  [[nodiscard]] SquareRoot Stacked() const;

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
