#pragma once

#include <optional>

#include "marvio/estimator/solver/window_solver.h"

// What to do when many features of the newest frame miss their prediction at once. They do not all
// go wrong together by chance, so that is first of all evidence against the prediction. Each
// suspect is loosened in turn, and if most features then fit, it was at fault. If none is, the
// images are, and their outliers go as usual.

namespace marvio {

// By how much the time offset may have changed when a clock has stepped, in seconds.
inline constexpr double kClockStepSigma = 0.03;

// A window solved anew under a looser assumption.
struct Resolution {
  Window window;
  Information information;
  // If the IMU was at fault: the densities of a noise that would make such errors.
  std::optional<ImuNoise> imu_error{};
};

class Conflict {
 public:
  // `window` has been solved, and must outlive this. `outlier` is the threshold in sigmas, and
  // `usual` the share of outliers that the tracks have when all is well.
  Conflict(const Window& window, const SolveOptions& solve, double outlier, double usual);

  [[nodiscard]] bool exists() const;
  // Of outliers in the newest frame.
  [[nodiscard]] double share() const { return share_; }

  // Each is empty if it does not explain the outliers.

  // Nothing was wrong but the first guess, or the solve had not converged.
  [[nodiscard]] std::optional<Resolution> BlameSolve() const;
  // The time offset has changed since the frame before.
  [[nodiscard]] std::optional<Resolution> BlameClock() const;
  // The IMU was wrong since the frame before, by more than its samples showed.
  [[nodiscard]] std::optional<Resolution> BlameNewestInterval(bool samples_look_sound) const;
  // The IMU has been this noisy all through the window.
  [[nodiscard]] std::optional<Resolution> BlameNoise(const SensorNoise& noise) const;

 private:
  // Solves `trial`, which may keep `part` of the outliers beyond the usual.
  [[nodiscard]] std::optional<Resolution> Try(Window trial, double part) const;

  const Window& window_;
  SolveOptions solve_;
  double outlier_;
  double usual_;
  double share_;
};

}  // namespace marvio
