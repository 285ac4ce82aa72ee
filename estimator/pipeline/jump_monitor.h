#pragma once

#include "marvio/estimator/frame_result.h"

namespace marvio {

// A solve that moves the state by many sigmas has shown the covariance to be too small, and the
// error that is left may well be as large as the jump. This remembers such jumps for a while.
class JumpMonitor {
 public:
  // Both are of the same frame, in the same world.
  void Compare(const Estimate& predicted, const NavState& solved);

  // Whether the last jump was only a moment before `now`.
  [[nodiscard]] bool IsShaken(Nanoseconds now) const;

  void Widen(Estimate& estimate) const;

 private:
  [[nodiscard]] StateMatrix DoubtAt(Nanoseconds now) const;

  std::optional<Nanoseconds> last_jump_;
  StateMatrix doubt_ = StateMatrix::Zero();  // at that time
};

}  // namespace marvio
