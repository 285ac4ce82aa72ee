#include "marvio/estimator/map/map_thread.h"

#include <ranges>

namespace marvio {
namespace {

constexpr std::size_t kMostWaitingRecords = 64;  // each has an image and a window: about 1 MB
constexpr std::size_t kMostWaitingUpdates = 50000;

}  // namespace

MapThread::MapThread(Mapper mapper)
    : mapper_(std::move(mapper)), thread_([this](const std::stop_token& stop) { Work(stop); }) {}

std::unique_lock<std::mutex> MapThread::Lock() {
  std::unique_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  return lock;
}

bool MapThread::HasRoom() {
  const std::scoped_lock lock(mutex_);
  return !error_ && records_.size() < kMostWaitingRecords;
}

void MapThread::AddFrame(Nanoseconds time, Nanoseconds stamp, const FrameResult& result,
                         std::optional<Window> solved, const cv::Mat& image) {
  ProcessedFrame& frame = news_.frames.emplace_back(time, stamp);
  if (result.estimate) frame.pose = result.estimate->state;
  news_.restarted |= result.restart_reason.has_value();
  news_.realigned |= result.realigned;
  if (solved && result.estimate && result.health != Health::kRecovering) {
    KeyframeRecord record{result.image_stamp, std::move(*solved), image.clone(),
                          *result.estimate,   result.health,      std::exchange(news_, {})};
    const std::scoped_lock lock(mutex_);
    records_.push_back(std::move(record));
    has_changed_.notify_all();
  }
  // These are of the slide that followed the solve.
  news_.recovered.append_range(result.recovered);
}

std::vector<MapUpdate> MapThread::TakeUpdates() {
  const std::unique_lock lock = Lock();
  return std::exchange(updates_, {}) | std::ranges::to<std::vector>();
}

void MapThread::Wait(std::size_t backlog) {
  std::unique_lock lock = Lock();
  has_changed_.wait(lock, [&] { return error_ || records_.size() <= backlog; });
  if (error_) std::rethrow_exception(error_);
}

Mapper MapThread::Snapshot() {
  Wait(0);
  Mapper copy = mapper_;
  copy.Finish(news_);
  return copy;
}

void MapThread::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_changed_.wait(lock, stop, [&] { return !records_.empty(); }) &&
         !stop.stop_requested()) {
    const KeyframeRecord& record = records_.front();
    lock.unlock();
    try {
      const MapUpdate update = mapper_.Add(record);
      lock.lock();
      updates_.push_back(update);
    } catch (...) {
      if (!lock) lock.lock();
      error_ = std::current_exception();
      has_changed_.notify_all();
      return;
    }
    if (updates_.size() > kMostWaitingUpdates) updates_.pop_front();
    records_.pop_front();
    has_changed_.notify_all();
  }
}

}  // namespace marvio
