#pragma once

#include <chrono>
#include <cstddef>

namespace marvio {

// A line on standard error, if that is a terminal, which is gone when the bar is.
class ProgressBar {
 public:
  ProgressBar(std::size_t total, const char* unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  void Show(std::size_t done);
  void Clear();  // before printing anything else

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t total_;
  const char* unit_;
  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace marvio
