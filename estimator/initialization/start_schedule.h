#pragma once

#include <memory>
#include <optional>

#include "marvio/estimator/initialization/initializer.h"

namespace marvio {

// Decides when the gathered keyframes are enough for a start, and keeps the Initializer of the one
// that is under way. Each `window` below is the one that gathers them.
class StartSchedule {
 public:
  explicit StartSchedule(const OdometryOptions& options) : options_(options) {}

  // At a keyframe.
  bool IsDue(const Window& window, bool at_rest);
  void Begin(Window gathered);

  // Null if no start is under way.
  [[nodiscard]] Initializer* initializer() { return initializer_.get(); }
  // Of all starts so far.
  [[nodiscard]] double effort() const { return effort_; }

  // Spends a frame's effort. A start that succeeds gives its window at the next keyframe.
  std::optional<Window> GoOn(const Window& window);
  // Whether the newest frame must be a keyframe, since the first pose would be late otherwise.
  [[nodiscard]] bool WaitsForKeyframe(const Window& window) const;

  void Cancel() { initializer_.reset(); }
  // Keyframes before this time are only gathered.
  void PostponeTo(Nanoseconds time) { postponed_to_ = time; }

 private:
  OdometryOptions options_;
  std::unique_ptr<Initializer> initializer_;
  std::optional<Nanoseconds> postponed_to_;
  int failures_ = 0;  // in a row
  Nanoseconds last_begun_ = 0;
  double effort_ = 0;
};

}  // namespace marvio
