#pragma once

#include <generator>
#include <optional>

#include "marvio/estimator/solver/window_solver.h"

namespace marvio {

// A coroutine that pauses now and then, and tells the effort that it has spent since the last time.
using Efforts = std::generator<double>;

// Solve(), with a pause after every few iterations. The arguments must outlive the coroutine.
// `summary` is that of the last of them.
Efforts SolveWithPauses(Window& window, SolveOptions options, SolveSummary& summary);

// Work that may be too long for one frame.
class SpreadWork {
 public:
  explicit SpreadWork(Efforts work) : work_(std::move(work)) {}

  // Goes on up to the first pause at which `effort` is spent, and returns how much it took.
  double GoOn(double effort);
  [[nodiscard]] bool is_done() const { return is_done_; }

 private:
  Efforts work_;
  std::optional<std::ranges::iterator_t<Efforts>> paused_;
  bool is_done_ = false;
};

}  // namespace marvio
