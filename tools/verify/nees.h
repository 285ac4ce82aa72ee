#pragma once

#include <array>

#include "marvio/estimator/options.h"
#include "marvio/tools/simulator/simulation_options.h"
#include "marvio/tools/verify/nees_tally.h"

// Are the errors as large as the covariance says? Monte Carlo on the simulator.

namespace marvio {

struct NeesRun {
  // A tenth of the run. What it cost is reported, and never judged.
  struct Period {
    NeesTally tally;
    int frames = 0;
    double cpu_seconds = 0;     // in Odometry
    double peak_memory_mb = 0;  // of the process, so far
  };

  [[nodiscard]] NeesTally Whole() const;

  std::uint64_t seed = 0;
  std::array<Period, 10> periods;
  bool gave_poses = false;
  int restarts = 0;
  int warnings = 0;
  double gauge_leak = 0;  // the largest, with diagnostics.spectrum
};

// Measures every pose given out against DrawAsAssumed(), aligned at the first only.
NeesRun MeasureNees(const SimulationOptions& nominal, const OdometryOptions& options);

// Takes `runs` seeds from `nominal.seed` on. `threads` changes no error, and 0 is all cores.
Finding VerifyNees(const SimulationOptions& nominal, const OdometryOptions& options, int runs,
                   int threads);

}  // namespace marvio
