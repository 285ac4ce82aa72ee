#include "marvio/estimator/live/outbox.h"

#include <utility>

namespace marvio {
namespace {

constexpr std::size_t kMostOutgoingResults = 2'000;  // about 40 MB
// A controller has no use for the states of samples that have waited longer.
constexpr Nanoseconds kStaleBacklog = ToNanoseconds(0.1);

template <class Item>
std::deque<Item> TakeLocked(std::mutex& mutex, std::deque<Item>& items) {
  std::deque<Item> taken;
  const std::scoped_lock lock(mutex);
  taken.swap(items);
  return taken;
}

}  // namespace

void Outbox::Send(FrameResult result, std::optional<Departure> departure) {
  const std::scoped_lock lock(results_mutex_);
  if (results_.size() == kMostOutgoingResults) {
    results_[1].result.results_lost += results_[0].result.results_lost + 1;
    results_.pop_front();
  }
  results_.push_back({std::move(result), std::move(departure)});
}

void Outbox::Send(const MapUpdate& update) {
  const std::scoped_lock lock(results_mutex_);
  if (updates_.size() == kMostOutgoingResults) updates_.pop_front();
  updates_.push_back(update);
}

void Outbox::Deliver(const std::function<void(const char*)>& on_error) {
  const auto call = [&](const auto& callback, const auto&... arguments) {
    CatchingAll(
        [&] {
          if (callback) callback(arguments...);
        },
        on_error);
  };
  // The results are taken first, so that the samples reach as far as any of them.
  const std::deque<MapUpdate> updates = TakeLocked(results_mutex_, updates_);
  const std::deque<WaitingResult> results = TakeLocked(results_mutex_, results_);
  std::vector<ImuSample> samples;
  while (const std::optional<ImuSample> sample = samples_.Pop()) samples.push_back(*sample);
  const bool is_behind =
      !samples.empty() && samples.back().stamp - samples.front().stamp > kStaleBacklog;
  const auto give_state = [&] {
    if (!callbacks_.on_state) return;
    if (const std::optional<LiveState> state = propagator_.State()) {
      call(callbacks_.on_state, *state);
    }
  };
  // Each result goes out once the samples cover it, which gives it its rate of turn.
  auto next = results.begin();
  const auto give_results_until = [&](Nanoseconds stamp) {
    for (; next != results.end(); ++next) {
      if (next->departure && next->departure->estimate.state.stamp > stamp) return;
      call(callbacks_.on_result, next->result,
           next->departure.transform(
               [&](const Departure& each) { return propagator_.Depart(each); }));
    }
  };
  for (const ImuSample& sample : samples) {
    propagator_.Add(sample);
    give_results_until(sample.stamp);
    if (!is_behind) give_state();
  }
  give_results_until(std::numeric_limits<Nanoseconds>::max());
  if (is_behind) give_state();
  for (const MapUpdate& update : updates) call(callbacks_.on_map_update, update);
}

}  // namespace marvio
