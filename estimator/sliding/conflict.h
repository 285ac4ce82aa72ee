#pragma once

#include <array>
#include <optional>

#include "marvio/estimator/solver/spread_work.h"

// What to do when many features of the newest frame miss their prediction at once. They do not all
// go wrong together by chance, so that is first of all evidence against the prediction. Each
// suspect is loosened in turn, and if most features then fit, it was at fault. If none is, the
// images are, and their outliers go as usual.

namespace marvio {

// By how much the time offset may have changed when a clock has stepped, in seconds.
inline constexpr double kClockStepSigma = 0.03;

// The share of outliers among the features of a solved window's newest frame.
struct OutlierShare {
  [[nodiscard]] bool IsConflict() const;

  double threshold = 0;  // in sigmas
  double newest = 0;
  double usual = 0;  // that the tracks have when all is well
};

// In the order in which they are suspected.
enum class Culprit : std::uint8_t {
  kSolve,     // nothing was wrong but the first guess, or the solve had not converged
  kClock,     // the time offset has changed since the frame before
  kImu,       // it was wrong since the frame before, by more than its samples showed
  kImuNoise,  // it has been noisier all through the window
  kImages,
};
inline constexpr std::array kCulpritNames = {"the solve", "the clock", "the IMU", "the IMU's noise",
                                             "the images"};

// What speaks for or against some of them.
struct Suspicions {
  bool clock_may_step = false;
  bool samples_look_sound = false;
  std::optional<SensorNoise> louder_noise;
};

struct Resolution {
  Culprit culprit = Culprit::kImages;
  Window window;            // solved anew without trust in the culprit, unless that is the images
  Information information;  // of that solve
  // If the IMU was at fault: the densities of a noise that would make such errors.
  std::optional<ImuNoise> imu_error{};
};

// The search for the culprit. It takes up to five solves, and so works on a copy of the window, a
// little at a time.
class Conflict {
 public:
  Conflict(Window solved, const SolveOptions& solve, const OutlierShare& share,
           const Suspicions& suspicions);
  Conflict(const Conflict&) = delete;
  Conflict& operator=(const Conflict&) = delete;

  // Goes on for about this effort, and returns how much it took.
  double Work(double effort) { return work_.GoOn(effort); }
  [[nodiscard]] bool is_done() const { return work_.is_done(); }
  // Once, when it is done.
  Resolution TakeResult();

 private:
  // Each of these fills `found_` if it explains the outliers.
  Efforts FindCulprit();
  Efforts BlameClock();
  Efforts BlameNewestInterval();
  // Solves `trial`, which may keep `part` of the outliers beyond the usual.
  Efforts Try(Culprit culprit, Window trial, double part);

  Window window_;
  SolveOptions solve_;
  OutlierShare share_;
  Suspicions suspicions_;
  std::optional<Resolution> found_;
  SpreadWork work_;
};

}  // namespace marvio
