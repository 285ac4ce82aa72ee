#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "marvio/estimator/map/mapper.h"

namespace marvio {

// Runs a Mapper beside the odometry. One thread calls these functions, and only Wait() and
// Snapshot() ever make it wait for the map's work. Those two and TakeUpdates() rethrow what that
// work has thrown, so a fault of the map never reaches the odometry.
class MapThread {
 public:
  explicit MapThread(Mapper mapper);

  // For the next record.
  [[nodiscard]] OdometryNews& news() { return news_; }

  // Whether a record would find room. If not, the news wait for the next one.
  [[nodiscard]] bool HasRoom();
  // Adds the news to the record.
  void Post(KeyframeRecord record);

  std::vector<MapUpdate> TakeUpdates();
  void Wait(std::size_t backlog);
  // A finished copy.
  Mapper Snapshot();

 private:
  void Work(const std::stop_token& stop);
  std::unique_lock<std::mutex> Lock();

  Mapper mapper_;
  OdometryNews news_;

  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  std::deque<KeyframeRecord> records_;  // the first stays here while it is worked on
  std::deque<MapUpdate> updates_;
  std::exception_ptr error_;
  std::jthread thread_;
};

}  // namespace marvio
