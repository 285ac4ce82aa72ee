#pragma once

#include <deque>
#include <mutex>

#include "marvio/estimator/live/propagator.h"
#include "marvio/estimator/live/sample_ring.h"

namespace marvio {

// Nothing that an application's code throws may end one of the threads.
void CatchingAll(const auto& work, const auto& on_error) {
  try {
    work();
  } catch (const std::exception& error) {
    on_error(error.what());
  } catch (...) {
    on_error("something was thrown that is no std::exception");
  }
}

// What waits for the callbacks. It is bounded and never makes a sender wait. Any thread may send,
// and one delivers.
class Outbox {
 public:
  Outbox(LiveCallbacks callbacks, const ImuOptions& imu, const LiveOptions& live)
      : callbacks_(std::move(callbacks)), propagator_(imu, live) {}

  void Send(const ImuSample& sample) { samples_.Push(sample); }  // one at a time
  void Send(FrameResult result, std::optional<Departure> departure);
  void Send(const MapUpdate& update);

  // Calls back with all that waits. What a callback throws goes to `on_error`.
  void Deliver(const std::function<void(const char*)>& on_error);

 private:
  struct WaitingResult {
    FrameResult result;
    std::optional<Departure> departure;
  };

  LiveCallbacks callbacks_;
  Propagator propagator_;

  SampleRing samples_;
  std::mutex results_mutex_;
  std::deque<WaitingResult> results_;
  std::deque<MapUpdate> updates_;
};

}  // namespace marvio
