#include "marvio/tools/simulator/feed.h"

#include <utility>

namespace marvio {

void Feed(Simulation& simulation, Odometry& odometry, const ResultCallback& on_result,
          const FrameFilter& filter) {
  while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
    const bool delivered = !filter || filter(*frame);
    for (const ImuSample& sample : frame->imu) odometry.AddImu(sample);
    if (delivered && simulation.options().render) {
      odometry.AddImages(frame->image_stamp, std::move(frame->images));
    } else if (delivered) {
      odometry.AddFeatures(frame->image_stamp, std::move(frame->observations));
    }
    for (const FrameResult& result : odometry.TakeResults()) {
      const Nanoseconds exposure = simulation.options().ExposureStamp(result.image_stamp);
      on_result(result,
                simulation.StateAt(result.estimate ? result.estimate->state.stamp : exposure));
    }
  }
}

}  // namespace marvio
