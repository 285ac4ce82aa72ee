#include "marvio/tools/verify/nees.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <atomic>
#include <ctime>
#include <future>
#include <opencv2/core/utility.hpp>

#include "marvio/tools/evaluation/trajectory_error.h"
#include "marvio/tools/simulator/feed.h"
#include "marvio/tools/verify/scenario.h"
#include "marvio/tools/verify/simulated_leg.h"

namespace marvio {
namespace {

constexpr double kMostGaugeLeak = 1e-12;

double ThreadCpuSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + ToSeconds(time.tv_nsec);
}

double PeakResidentMegabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void NoteTrouble(const FrameResult& result, NeesRun& run) {
  run.restarts += result.restarted ? 1 : 0;
  run.warnings += static_cast<int>(result.warnings.size());
  for (const PriorRecord& prior : result.priors) {
    if (prior.spectrum) run.gauge_leak = std::max(run.gauge_leak, prior.spectrum->gauge_leak);
  }
}

// Each run has its own place, so sums over them do not depend on which thread took which.
std::vector<NeesRun> MeasureSeeds(const SimulationOptions& nominal, const OdometryOptions& options,
                                  int count, int threads) {
  std::vector<NeesRun> runs(count);
  std::atomic<int> next = 0;
  const auto work = [&] {
    SimulationOptions simulation = nominal;
    for (int i = next++; i < count; i = next++) {
      simulation.seed = nominal.seed + i;
      runs[i] = MeasureNees(simulation, options);
    }
  };
  std::vector<std::future<void>> workers(std::min(threads, count));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return runs;
}

std::string FormatPeriods(std::span<const NeesRun> runs, double duration) {
  std::string table = fmt::format("until (s){}  ms/frame  peak MB\n", NeesTally::kHeader);
  const auto& first = runs.front().periods;
  for (std::size_t i = 0; i < first.size(); ++i) {
    NeesRun::Period sum;
    for (const NeesRun& run : runs) {
      sum.tally.Add(run.periods[i].tally);
      sum.frames += run.periods[i].frames;
      sum.cpu_seconds += run.periods[i].cpu_seconds;
    }
    // Growth shows only in the first run: the later ones reuse its memory.
    table += fmt::format("{:9.1f}{}{:10.3f}{:9.1f}\n", duration * (i + 1) / first.size(),
                         sum.tally.Columns(), 1e3 * sum.cpu_seconds / std::max(sum.frames, 1),
                         first[i].peak_memory_mb);
  }
  return table;
}

std::string FormatWorstSeed(std::span<const NeesRun> runs) {
  const NeesRun& worst = *std::ranges::max_element(runs, {}, [](const NeesRun& run) {
    return run.gave_poses ? run.Whole().orientation() + run.Whole().position() : 0;
  });
  return fmt::format("{:>9}{}  (seed {})\n", "worst run", worst.Whole().Columns(), worst.seed);
}

}  // namespace

NeesTally NeesRun::Whole() const {
  NeesTally whole;
  for (const Period& period : periods) whole.Add(period.tally);
  return whole;
}

NeesRun MeasureNees(const SimulationOptions& nominal, const OdometryOptions& options) {
  Simulation simulation(DrawAsAssumed(nominal, options));
  Odometry odometry(nominal.calibration, options);
  NeesRun run;
  run.seed = nominal.seed;
  SimulatedLeg leg(nominal.seed);
  std::optional<StatePair> first;
  double cpu_start = 0;
  const auto start_clock = [&](SimulatedFrame& /*frame*/) {
    cpu_start = ThreadCpuSeconds();
    return true;
  };
  const auto on_result = [&](const FrameResult& result, const NavState& truth) {
    const double progress = ToSeconds(result.image_stamp - kSimulationStart) / nominal.duration;
    NeesRun::Period& period = run.periods[static_cast<int>(progress * run.periods.size())];
    const double cpu_now = ThreadCpuSeconds();
    period.cpu_seconds += cpu_now - std::exchange(cpu_start, cpu_now);
    period.peak_memory_mb = PeakResidentMegabytes();
    ++period.frames;
    NoteTrouble(result, run);
    if (!result.estimate) return;
    if (nominal.legged) leg.Measure(result, truth, odometry);
    const StatePair pair{result.estimate->state, truth};
    if (!first) first = pair;
    const PoseError error = ErrorSince(*first, pair);
    period.tally.Add((Eigen::Vector<double, 6>() << error.position, error.rotation).finished(),
                     result.estimate->covariance.topLeftCorner<6, 6>());
  };
  Feed(simulation, odometry, on_result, start_clock);
  run.gave_poses = first.has_value();
  return run;
}

Finding VerifyNees(const SimulationOptions& nominal, const OdometryOptions& options, int runs,
                   int threads) {
  const std::vector<NeesRun> measured =
      MeasureSeeds(nominal, options, runs, threads > 0 ? threads : cv::getNumberOfCPUs());
  NeesTally all;
  int warnings = 0;
  double gauge_leak = 0;
  std::string lost;
  for (const NeesRun& run : measured) {
    all.Add(run.Whole());
    warnings += run.warnings;
    gauge_leak = std::max(gauge_leak, run.gauge_leak);
    if (!run.gave_poses || run.restarts > 0) lost += fmt::format(" {}", run.seed);
  }
  Finding finding = all.Judge(
      fmt::format("{}{:>9}{}\n{}{} runs, {} warnings\n", FormatPeriods(measured, nominal.duration),
                  "all", all.Columns(), FormatWorstSeed(measured), runs, warnings));
  if (options.diagnostics.spectrum) {
    finding.verdict +=
        fmt::format(". The gauge leak is up to {:.1e}; the bar is {}", gauge_leak, kMostGaugeLeak);
  }
  if (!lost.empty()) finding.verdict += ". These seeds restarted or never started:" + lost;
  finding.passed = finding.passed && lost.empty() && gauge_leak < kMostGaugeLeak;
  return finding;
}

}  // namespace marvio
