#include "marvio/tools/simulator/feed.h"

#include <utility>

namespace marvio {

void Feed(Simulation& simulation, Odometry& odometry, const ResultCallback& on_result,
          const FrameFilter& filter) {
  const Nanoseconds time_offset = ToNanoseconds(simulation.options().calibration.time_offset);
  while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
    const bool delivered = !filter || filter(*frame);
    for (const ImuSample& sample : frame->imu) odometry.AddImu(sample);
    if (delivered && simulation.options().render) {
      odometry.AddImages(frame->image_stamp, std::move(frame->images));
    } else if (delivered) {
      odometry.AddFeatures(frame->image_stamp, std::move(frame->observations));
    }
    for (const FrameResult& result : odometry.TakeResults()) {
      on_result(result, simulation.StateAt(result.estimate ? result.estimate->state.stamp
                                                           : result.image_stamp + time_offset));
    }
  }
}

}  // namespace marvio
