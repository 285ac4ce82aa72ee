#pragma once

#include <span>

#include "marvio/estimator/prior_record.h"
#include "marvio/marginalization/information.h"

namespace marvio {

// Copies a linear system, and the point that it was linearized at, into plain numbers that an
// application can keep. The blocks must not have moved since it was linearized.
ExportedSystem ExportSystem(const Information& information, const BlockLookup& lookup,
                            std::span<const BlockId> leaving = {});

}  // namespace marvio
