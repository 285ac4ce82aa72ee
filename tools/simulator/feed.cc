#include "marvio/tools/simulator/feed.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <utility>

namespace marvio {
namespace {

// Finds the true time of each result, whatever a filter has done to the stamps.
class TrueTimes {
 public:
  void Add(const SimulatedFrame& frame) {
    if (frame.imu_clock_error != step_.after) {
      step_ = {frame.truth.stamp, step_.after, frame.imu_clock_error};
    }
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
    return result.estimate ? FromImuClock(result.estimate->state.stamp, frame) : frame.exposure;
  }

 private:
  struct Entry {
    Nanoseconds image_stamp;
    Nanoseconds exposure;
    Nanoseconds imu_clock_error;
  };

  struct ImuClockStep {
    Nanoseconds time = 0;
    Nanoseconds before = 0;  // the clock's error
    Nanoseconds after = 0;
  };

  // The odometry knows an exposure's time only roughly, so a frame that is close to a step may
  // rightly be stamped on either side of it.
  [[nodiscard]] Nanoseconds FromImuClock(Nanoseconds stamp, const Entry& frame) const {
    constexpr Nanoseconds kClose = ToNanoseconds(0.2);
    if (std::abs(frame.exposure - step_.time) > kClose) return stamp - frame.imu_clock_error;
    return std::ranges::min(stamp - step_.before, stamp - step_.after, {},
                            [&](Nanoseconds time) { return std::abs(time - frame.exposure); });
  }

  std::deque<Entry> waiting_;
  ImuClockStep step_;  // the last
};

}  // namespace

void Feed(Simulation& simulation, Odometry& odometry, const ResultCallback& on_result,
          const FrameFilter& filter) {
  TrueTimes true_times;
  while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
    const bool delivered = !filter || filter(*frame);
    for (const PositionFix& fix : frame->fixes) odometry.AddPositionFix(fix);
    for (const WheelSpeed& speed : frame->speeds) odometry.AddWheelSpeed(speed);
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
