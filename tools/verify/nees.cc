#include "marvio/tools/verify/nees.h"

#include <fmt/core.h>

#include "marvio/tools/evaluation/trajectory_error.h"
#include "marvio/tools/process/parallel.h"
#include "marvio/tools/process/usage.h"
#include "marvio/tools/simulator/feed.h"
#include "marvio/tools/verify/scenario.h"
#include "marvio/tools/verify/simulated_leg.h"

namespace marvio {
namespace {

std::string FormatRow(std::string_view label, const NeesRun::Period& period) {
  return fmt::format("{:>9}{}{:10.3f}", label, period.tally.Columns(),
                     1e3 * period.cpu_seconds / std::max(period.frames, 1));
}

std::string FormatPeriods(std::span<const NeesRun> runs, double duration) {
  std::string table = fmt::format("until (s){}  ms/frame  peak MB\n", NeesTally::kHeader);
  const auto& first = runs.front().periods;
  for (std::size_t i = 0; i < first.size(); ++i) {
    NeesRun::Period sum;
    for (const NeesRun& run : runs) sum.Add(run.periods[i]);
    // Growth shows only in the first run: the later ones reuse its memory.
    table += fmt::format("{}{:9.1f}\n",
                         FormatRow(fmt::format("{:.1f}", duration * (i + 1) / first.size()), sum),
                         first[i].peak_memory_mb);
  }
  return table;
}

std::string FormatWorstSeed(std::span<const NeesRun> runs) {
  const NeesRun& worst = *std::ranges::max_element(runs, {}, [](const NeesRun& run) {
    return run.gave_poses ? run.Whole().tally.orientation() + run.Whole().tally.position() : 0;
  });
  return fmt::format("{}  (seed {})\n", FormatRow("worst run", worst.Whole()), worst.seed);
}

}  // namespace

void NeesRun::Period::Add(const Period& other) {
  tally.Add(other.tally);
  frames += other.frames;
  cpu_seconds += other.cpu_seconds;
}

NeesRun::Period NeesRun::Whole() const {
  Period whole;
  for (const Period& period : periods) whole.Add(period);
  return whole;
}

NeesRun MeasureNees(const SimulationOptions& nominal, const OdometryOptions& options, bool legged) {
  Simulation simulation(DrawAsAssumed(nominal, options));
  Odometry odometry(nominal.calibration, options);
  NeesRun run;
  run.seed = nominal.seed;
  SimulatedLeg leg(nominal.seed);
  const bool has_fixes = nominal.gnss.rate > 0;
  std::optional<StatePair> first;
  double cpu_start = 0;
  const auto start_clock = [&](SimulatedFrame& /*frame*/) {
    cpu_start = ThreadCpuSeconds();
    return true;
  };
  const auto on_result = [&](const FrameResult& result, const NavState& truth) {
    const double progress = ToSeconds(result.image_stamp - kSimulationStart) / nominal.duration;
    NeesRun::Period& period = run.periods[static_cast<int>(progress * run.periods.size())];
    period.cpu_seconds += ThreadCpuSeconds() - cpu_start;
    run.leak.Follow(odometry, result);
    cpu_start = ThreadCpuSeconds();
    period.peak_memory_mb = PeakMemoryMegabytes();
    ++period.frames;
    run.restarts += result.restarted ? 1 : 0;
    run.warnings += static_cast<int>(result.warnings.size());
    if (!result.estimate) return;
    if (legged) leg.Measure(result, truth, odometry);
    const std::optional<Estimate>& judged = has_fixes ? result.geo : result.estimate;
    if (!judged) return;
    const StatePair pair{judged->state, truth};
    if (!first) first = has_fixes ? StatePair() : pair;
    const PoseError error = ErrorSince(*first, pair);
    period.tally.Add((Eigen::Vector<double, 6>() << error.position, error.rotation).finished(),
                     judged->covariance.topLeftCorner<6, 6>());
  };
  Feed(simulation, odometry, on_result, start_clock);
  run.gave_poses = first.has_value();
  return run;
}

Finding VerifyNees(const SimulationOptions& nominal, const OdometryOptions& options,
                   const NeesOptions& nees) {
  // Each run has its own place, so sums over them do not depend on which thread took which.
  std::vector<NeesRun> measured(nees.runs);
  const auto measure = [&](int run) {
    SimulationOptions simulation = nominal;
    simulation.seed += run;
    measured[run] = MeasureNees(simulation, options, nees.legged);
  };
  ParallelFor(nees.runs, measure, nees.threads);

  NeesRun::Period all;
  int warnings = 0;
  LeakCheck leak;
  std::string lost;
  for (const NeesRun& run : measured) {
    all.Add(run.Whole());
    warnings += run.warnings;
    leak.Add(run.leak);
    if (!run.gave_poses || run.restarts > 0) lost += fmt::format(" {}", run.seed);
  }
  std::string table =
      fmt::format("{}{}\n{}{} runs, {} warnings\n", FormatPeriods(measured, nominal.duration),
                  FormatRow("all", all), FormatWorstSeed(measured), nees.runs, warnings);
  Finding finding = leak.Judge(all.tally.Judge(std::move(table), NeesBoundsFor(nees.runs)));
  if (!lost.empty()) finding.verdict += ". These seeds restarted or never started:" + lost;
  finding.passed = finding.passed && lost.empty();
  return finding;
}

}  // namespace marvio
