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

  // Whether a keyframe would find room. If not, it is passed over.
  [[nodiscard]] bool HasRoom();

  // For each frame, at `time` on the estimator's timeline and `stamp` on the IMU's clock. A
  // keyframe that has room comes with the window as it was `solved`, and with the first camera's
  // image.
  void AddFrame(Nanoseconds time, Nanoseconds stamp, const FrameResult& result,
                std::optional<Window> solved, const cv::Mat& image);

  std::vector<MapUpdate> TakeUpdates();
  void Wait(std::size_t backlog);
  // A finished copy.
  Mapper Snapshot();

 private:
  void Work(const std::stop_token& stop);
  std::unique_lock<std::mutex> Lock();

  Mapper mapper_;
  OdometryNews news_;  // for the next record

  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  std::deque<KeyframeRecord> records_;  // the first stays here while it is worked on
  std::deque<MapUpdate> updates_;
  std::exception_ptr error_;
  std::jthread thread_;
};

}  // namespace marvio
