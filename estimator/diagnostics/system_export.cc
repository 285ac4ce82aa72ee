#include "marvio/estimator/diagnostics/system_export.h"

#include "marvio/estimator/window/window.h"

namespace marvio {

ExportedSystem ExportSystem(const Information& information, const BlockLookup& lookup,
                            std::span<const BlockId> leaving) {
  ExportedSystem system;
  for (const Layout::Slot& slot : information.layout.slots()) {
    const Block& block = lookup(slot.id);
    const Block::Values point = block.LinearizationPoint();
    system.blocks.push_back({.name = Name(slot.id),
                             .column = slot.offset,
                             .size = slot.size,
                             .leaves = std::ranges::find(leaving, slot.id) != leaving.end(),
                             .linearization_point = {point.data(), point.data() + block.size()},
                             .value = {block.data(), block.data() + block.size()}});
    system.columns.insert(system.columns.end(), slot.size, Name(slot.id));
  }
  system.rows = information.layout.dimension();
  system.hessian.assign(information.hessian.reshaped().begin(),
                        information.hessian.reshaped().end());
  system.gradient.assign(information.gradient.begin(), information.gradient.end());
  return system;
}

}  // namespace marvio
