#include "marvio/estimator/solver/spread_work.h"

namespace marvio {

Efforts SolveWithPauses(Window& window, SolveOptions options, SolveSummary& summary) {
  options.max_effort = kEffortOfAFrame / 3;
  while (true) {
    summary = Solve(window, options);
    co_yield summary.effort;
    if (!summary.was_cut_short) co_return;
    options.max_iterations -= summary.iterations;
    options.last_fraction = summary.last_fraction;
  }
}

double SpreadWork::GoOn(double effort) {
  double spent = 0;
  while (!is_done_ && spent < effort) {
    if (paused_) {
      ++*paused_;
    } else {
      paused_.emplace(work_.begin());
    }
    is_done_ = *paused_ == work_.end();
    if (!is_done_) spent += **paused_;
  }
  return spent;
}

}  // namespace marvio
