#pragma once

#include <deque>
#include <optional>

#include "marvio/estimator/options.h"
#include "marvio/estimator/solver/spread_work.h"

namespace marvio {

// Estimates the states of a window of keyframes from nothing, and gives it the start prior,
// anchored at its newest frame.
//
// It needs no structure from motion. The gyroscope gives rotations and the mean specific force
// gives gravity, both roughly. With all landmarks held near one depth, reprojection is nearly
// linear in the positions, so these can start at zero. Then the depths are let go.
//
// That takes dozens of iterations, too many for one frame. So it works on a copy, a little at a
// time, and the keyframes that come meanwhile are appended afterwards.
class Initializer {
 public:
  Initializer(Window gathered, const OdometryOptions& options);
  Initializer(const Initializer&) = delete;
  Initializer& operator=(const Initializer&) = delete;

  // Goes on for about one frame's effort, and returns how much it took.
  double Work() { return work_.GoOn(kEffortAtOnce); }
  [[nodiscard]] bool is_done() const { return work_.is_done(); }

  // What has happened to the gathered window since, to be done to the result too.
  void Append(const Frame& keyframe, std::span<const Observation> observations);
  void Later(std::function<void(Window&)> change) { changes_.push_back(std::move(change)); }

  // Once, when it is done. Empty if no solution explains the measurements.
  std::optional<Window> TakeResult();

 private:
  Efforts Initialize();
  Efforts TryBothBiases();
  Efforts CatchUp();
  Efforts Try(double first_bias_sigma, Window& window, bool& fits) const;

  Window gathered_;
  OdometryOptions options_;
  std::optional<Window> best_;
  std::deque<std::function<void(Window&)>> changes_;  // that best_ still lacks
  SpreadWork work_;
};

// Whether the biases and speed of a state are those of a working sensor on a real vehicle.
bool IsPlausible(const NavState& state, const StartOptions& options);

}  // namespace marvio
