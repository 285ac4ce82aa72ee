#include "marvio/tools/output/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace marvio {

ProgressBar::ProgressBar(std::size_t total, const char* unit)
    : total_(std::max<std::size_t>(total, 1)), unit_(unit), on_terminal_(isatty(STDERR_FILENO)) {}

void ProgressBar::Show(std::size_t done) {
  if (!on_terminal_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  constexpr std::size_t kWidth = 30;
  const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  fmt::print(stderr, "\r[{:<{}}] {}/{} {}{}\033[K", std::string(kWidth * done / total_, '#'),
             kWidth, done, total_, unit_,
             done == 0 ? "" : fmt::format(", {:.0f} s left", elapsed * (total_ - done) / done));
}

void ProgressBar::Clear() {
  if (on_terminal_) fmt::print(stderr, "\r\033[K");
  next_draw_ = start_;
}

}  // namespace marvio
