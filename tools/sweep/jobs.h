#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "marvio/tools/run/run_input.h"
#include "marvio/tools/sweep/grid.h"

namespace marvio {

// In a sweep's folder, for marvio report.
inline constexpr const char* kSweepFile = "sweep.json";

// One `marvio run` of a sweep. Its folder is the only record of it, whoever runs the command.
struct SweepJob {
  std::size_t point = 0;  // in the grid
  std::filesystem::path sequence;
  std::string sequence_name;
  std::filesystem::path folder;
  std::vector<std::string> command;
  std::string fault;  // why the sequence cannot be run at all, if so

  [[nodiscard]] std::filesystem::path LogFile() const { return folder / "log.txt"; }
};

// The jobs of one sequence, in `output`/NAME-DIGEST/. The digest covers the config, the
// calibration, the sequence's tables and this program, so a sweep never resumes from results that
// any of these has outdated. The jobs read a copy of the config from that folder, so the original
// may be edited while they run.
std::vector<SweepJob> PlanJobs(const RunRequest& request, const Grid& grid,
                               const std::filesystem::path& output);

struct JobOutcome {
  bool is_final = false;  // running the job again would give the same
  std::string failure;    // empty for success
  std::optional<double> ate;
  std::optional<double> rpe;
  std::optional<double> cpu_ms;  // for each frame
};

JobOutcome ReadOutcome(const SweepJob& job);

// Runs the jobs as processes, so that a crash ends only its own. On Ctrl-C it starts no more.
void RunJobs(std::span<const SweepJob> jobs, std::size_t at_once);

}  // namespace marvio
