#pragma once

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// The window's next size: one more than `size` while few landmarks in view have a precise depth,
// and one less while many do.
int AdaptedSize(int size, const Window& window, const WindowOptions& options);

}  // namespace marvio
