#include "marvio/marginalization/layout.h"

namespace marvio {

Layout::Layout(std::vector<BlockId> ids, const BlockLookup& lookup) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  slots_.reserve(ids.size());
  for (const BlockId id : ids) {
    const Block& block = lookup(id);
    if (!block.constant()) Append(id, block.tangent_size());
  }
}

std::vector<BlockId> Layout::Ids() const {
  std::vector<BlockId> ids;
  ids.reserve(slots_.size());
  for (const Slot& slot : slots_) ids.push_back(slot.id);
  return ids;
}

const Layout::Slot* Layout::Find(BlockId id) const {
  const auto slot = std::partition_point(slots_.begin(), slots_.end(),
                                         [id](const Slot& other) { return other.id < id; });
  return slot != slots_.end() && slot->id == id ? &*slot : nullptr;
}

Layout Layout::Select(const std::function<bool(BlockId)>& wanted) const {
  Layout selection;
  selection.slots_.reserve(slots_.size());
  for (const Slot& slot : slots_) {
    if (wanted(slot.id)) selection.Append(slot.id, slot.size);
  }
  return selection;
}

std::vector<Layout::Run> Layout::SharedWith(const Layout& other) const {
  std::vector<Run> runs;
  for (const Slot& there : other.slots_) {
    const Slot* here = Find(there.id);
    if (here == nullptr) continue;
    if (!runs.empty() && runs.back().here + runs.back().size == here->offset &&
        runs.back().there + runs.back().size == there.offset) {
      runs.back().size += there.size;
    } else {
      runs.push_back({here->offset, there.offset, there.size});
    }
  }
  return runs;
}

void Layout::Append(BlockId id, int size) {
  slots_.push_back({id, size, dimension_});
  dimension_ += size;
}

}  // namespace marvio
