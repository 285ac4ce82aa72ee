#pragma once

#include <optional>

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"

// The ways in which a frame leaves the window.

namespace marvio {

// All that left the window in MarginOld(), and the prior as it was before: enough to undo it.
struct MarginalizationRecord {
  Frame frame;
  std::shared_ptr<const Preintegration> imu;  // from it to the next frame
  std::vector<Measurement> constraints;
  // With only those observations that entered the prior.
  std::vector<Landmark> kept;
  std::vector<Landmark> marginalized;
  std::shared_ptr<const Prior> prior;
  std::vector<MeasurementId> absorbed;
};

// MARGIN_OLD: the oldest frame is integrated out, and all that touched it becomes the new prior.
// Fills in what `record` says of the factors and blocks, and its systems if it has room for them.
MarginalizationRecord MarginOld(Window& window, const PriorOptions& options, PriorRecord& record);

// MARGIN_SECOND_NEW: the second-newest frame, which is no keyframe, loses its observations and
// hands its IMU interval on to the newest. If it is in the prior, it is integrated out.
void MarginSecondNew(Window& window, const PriorOptions& options, PriorRecord& record);

// Drops the keyframe that is closest to its neighbours as if it were none, so that the window spans
// more time for its size. False if none can be spared.
bool ThinOut(Window& window);

// Removes the oldest frame and gives up its information. The prior is not touched.
void DiscardOldest(Window& window);

}  // namespace marvio
