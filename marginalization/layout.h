#pragma once

#include <span>
#include <vector>

#include "marvio/marginalization/block.h"

namespace marvio {

// Assigns the columns of a linear system to blocks, one for each tangent dimension. Blocks stand in
// the order of their ids, so a system does not depend on the order in which it was put together.
class Layout {
 public:
  struct Slot {
    BlockId id;
    int size = 0;
    int offset = 0;
  };

  // A range of `size` columns that two layouts share. It starts at `here` in this layout, and at
  // `there` in the other.
  struct Run {
    int here = 0;
    int there = 0;
    int size = 0;
  };

  Layout() = default;
  // A block may be named more than once. Constant blocks are left out.
  Layout(std::vector<BlockId> ids, const BlockLookup& lookup);

  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] std::vector<BlockId> Ids() const;

  // Returns null if the block has no columns in this layout.
  [[nodiscard]] const Slot* Find(BlockId id) const;

  // The layout of the blocks for which `wanted` returns true.
  [[nodiscard]] Layout Select(const std::function<bool(BlockId)>& wanted) const;

  // The columns of the blocks that both layouts have, merged into as few runs as possible.
  [[nodiscard]] std::vector<Run> SharedWith(const Layout& other) const;

 private:
  void Append(BlockId id, int size);

  std::vector<Slot> slots_;
  int dimension_ = 0;
};

}  // namespace marvio
