#pragma once

#include <functional>

namespace marvio {

// The cores that this process may use.
int CoreCount();

// Calls `work` once with each index below `count`, and throws what it threw. `threads` of 0 is one
// for each core.
void ParallelFor(int count, const std::function<void(int)>& work, int threads = 0);

}  // namespace marvio
