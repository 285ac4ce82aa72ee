#pragma once

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

// The ways in which a frame leaves the window. The first two are those of VINS-Mono (Qin, Li and
// Shen, T-RO 2018).

namespace marvio {

// MARGIN_OLD: the oldest frame is integrated out, and all that touched it becomes the new prior.
// Fills in what `record` says of the factors and blocks, and its systems if it has room for them.
MarginalizationRecord MarginOld(Window& window, const PriorOptions& options, PriorRecord& record);

// MARGIN_SECOND_NEW: the second-newest frame, which is no keyframe, loses its observations and
// hands its IMU interval on to the newest. If it is in the prior, it is integrated out.
void MarginSecondNew(Window& window, const PriorOptions& options, PriorRecord& record);

// Drops the keyframe that is closest to its neighbours as if it were none, so that the window spans
// more time for its size. False if none can be spared.
bool ThinOut(Window& window);
bool CanThinOut(const Window& window);

// Whether the oldest frame's landmarks are mostly still tracked, but have too little parallax to
// be measured well. The window must then span more time before that frame leaves.
bool LacksParallax(const Window& window, const KeyframeOptions& options);

}  // namespace marvio
