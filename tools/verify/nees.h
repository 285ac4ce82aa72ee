#pragma once

#include <array>

#include "marvio/estimator/options.h"
#include "marvio/tools/simulator/simulation_options.h"
#include "marvio/tools/verify/leak_check.h"
#include "marvio/tools/verify/nees_tally.h"

// Are the errors as large as the covariance says? Monte Carlo on the simulator.

namespace marvio {

struct NeesRun {
  // A tenth of the run. What it cost is reported, and never judged.
  struct Period {
    void Add(const Period& other);

    NeesTally tally;
    int frames = 0;
    double cpu_seconds = 0;     // in Odometry
    double peak_memory_mb = 0;  // of the process, so far
  };

  [[nodiscard]] Period Whole() const;

  std::uint64_t seed = 0;
  std::array<Period, 10> periods;
  bool gave_poses = false;
  int restarts = 0;
  int warnings = 0;
  LeakCheck leak;
};

struct NeesOptions {
  int runs = 1;         // with seeds from the simulation's on
  int threads = 0;      // change no error; 0 is all cores
  bool legged = false;  // a foot on the ground adds contact factors
};

// Measures every pose given out against DrawAsAssumed(), aligned at the first only. With position
// fixes it measures the poses in their frame, and aligns nothing.
NeesRun MeasureNees(const SimulationOptions& nominal, const OdometryOptions& options,
                    bool legged = false);

Finding VerifyNees(const SimulationOptions& nominal, const OdometryOptions& options,
                   const NeesOptions& nees);

}  // namespace marvio
