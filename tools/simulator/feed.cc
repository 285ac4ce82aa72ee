#include "marvio/tools/simulator/feed.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace marvio {
namespace {

// Finds the true time of each result, whatever a filter has done to the stamps.
class TrueTimes {
 public:
  void Add(const SimulatedFrame& frame) {
    waiting_.push_back({frame.image_stamp, frame.truth.stamp, frame.imu_clock_error});
  }

  // Results come in their frames' order, but a frame may have none.
  Nanoseconds Of(const FrameResult& result, const SimulationOptions& options) {
    // As for a frame that the odometry was given before Feed().
    Entry frame{result.image_stamp, options.ExposureStamp(result.image_stamp), 0};
    const auto found = std::ranges::find(waiting_, result.image_stamp, &Entry::image_stamp);
    if (found != waiting_.end()) {
      frame = *found;
      waiting_.erase(waiting_.begin(), found + 1);
    }
    return result.estimate ? result.estimate->state.stamp - frame.imu_clock_error : frame.exposure;
  }

 private:
  struct Entry {
    Nanoseconds image_stamp;
    Nanoseconds exposure;
    Nanoseconds imu_clock_error;
  };

  std::deque<Entry> waiting_;
};

}  // namespace

void Feed(Simulation& simulation, Odometry& odometry, const ResultCallback& on_result,
          const FrameFilter& filter) {
  TrueTimes true_times;
  while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
    const bool delivered = !filter || filter(*frame);
    for (const ImuSample& sample : frame->imu) odometry.AddImu(sample);
    if (delivered) true_times.Add(*frame);
    if (delivered && simulation.options().render) {
      odometry.AddImages(frame->image_stamp, std::move(frame->images));
    } else if (delivered) {
      odometry.AddFeatures(frame->image_stamp, std::move(frame->observations));
    }
    for (const FrameResult& result : odometry.TakeResults()) {
      on_result(result, simulation.StateAt(true_times.Of(result, simulation.options())));
    }
  }
}

}  // namespace marvio
