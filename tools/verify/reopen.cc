#include "marvio/tools/verify/reopen.h"

#include <fmt/core.h>

#include "marvio/estimator/sliding/delayed_marginalization.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/window/triangulation.h"
#include "marvio/tools/verify/aligned_states.h"
#include "marvio/tools/verify/batch_solution.h"
#include "marvio/tools/verify/leak_check.h"

namespace marvio {
namespace {

constexpr double kReopenBar = 3;  // sigma

// The largest over the window's frames. A sigma is the RMS length that the covariance expects.
struct Jump {
  double length = 0;
  double sigmas = 0;
};
using Jumps = std::array<Jump, kStateSize / 3>;  // p, R, v, bg, ba

Window WithoutPrior(const SlidingWindow& sliding, const StartOptions& options) {
  Window raw = sliding.window();
  Reopen(raw, sliding.history());
  for (const BlockId id : raw.StateIds()) raw.BlockOf(id).FreeLinearizationPoint();
  SetStartPrior(raw, {raw.frames().front().id}, options);
  Triangulate(raw);
  return raw;
}

std::optional<Jumps> MeasureJumps(const SlidingWindow& sliding, Window raw) {
  const Window& window = sliding.window();
  const auto anchored = SolveInFull(raw, sliding.DepthPrior(), FrameBlocks(window));
  if (!anchored) return std::nullopt;
  const Eigen::VectorXd difference = AlignedDifference(window, raw);
  Eigen::VectorXd variance = AlignedCovariance(*anchored, window, raw).diagonal();
  for (const int row : kGaugeRows) variance[row] = 0;
  if (!difference.allFinite() || !variance.allFinite()) return std::nullopt;

  Jumps jumps;
  // The oldest frame's position is what was aligned.
  for (int row = kRotation; row < difference.size(); row += 3) {
    Jump& jump = jumps[row % kStateSize / 3];
    const double length = difference.segment<3>(row).norm();
    jump.length = std::max(jump.length, length);
    jump.sigmas = std::max(jump.sigmas, length / std::sqrt(variance.segment<3>(row).sum()));
  }
  return jumps;
}

}  // namespace

std::vector<ReopenCase> SimulatedReopenCases(const SimulationOptions& nominal,
                                             const OdometryOptions& options) {
  const auto make = [&](const char* name, MotionKind motion, std::vector<FeatureShortage> shortages,
                        const std::vector<double>& times) {
    SimulationOptions simulation = nominal;
    simulation.motion = motion;
    simulation.shortages = std::move(shortages);
    simulation.duration = times.back() + options.keyframes.max_interval + 1;
    return ReopenCase{SimulatedScenario(name, simulation, options), times};
  };
  return {make("straight flight", MotionKind::kStraight, {}, {12, 15}),
          make("sharp turn", MotionKind::kSharpTurns, {}, {10.6, 12}),
          make("occlusion", MotionKind::kFlight, {{{10, 11}, 0}}, {10.7, 12}),
          make("weak texture", MotionKind::kFlight, {{{8, 13}, 20}}, {12, 14})};
}

Finding VerifyReopen(std::span<const ReopenCase> cases, OdometryOptions options) {
  std::string table =
      fmt::format("{:16}{:>7}{:>16}{:>16}{:>16}{:>16}{:>16}\n", "jump (sigmas)", "t (s)", "p, mm",
                  "R, mrad", "v, mm/s", "bg, mrad/s", "ba, mm/s^2");
  options.diagnostics.history = options.window.size;
  double worst = 0;
  bool complete = true;
  LeakCheck leak;
  for (const ReopenCase& reopened : cases) {
    const Scenario& scenario = reopened.scenario;
    int visits = 0;
    VisitWindows(scenario, options, reopened.times,
                 [&](const SlidingWindow& sliding, double seconds) {
                   ++visits;
                   leak.Measure(sliding);
                   table += fmt::format("{:16}{:7.2f}", scenario.name, seconds);
                   const auto jumps = MeasureJumps(sliding, WithoutPrior(sliding, options.start));
                   complete = complete && jumps;
                   if (!jumps) {
                     table += "  no solution\n";
                     return;
                   }
                   for (const Jump& jump : *jumps) {
                     table += fmt::format("{:10.2f} ({:.1f})", 1e3 * jump.length, jump.sigmas);
                     worst = std::max(worst, jump.sigmas);
                   }
                   table += '\n';
                 });
    if (visits == 0) table += fmt::format("{:16}  no prior at any of the times\n", scenario.name);
    complete = complete && visits > 0;
  }
  if (!complete) return {table, "a window could not be reopened"};
  return leak.Judge(
      {table, fmt::format("states jump by up to {:.2f} sigma; the bar is {}", worst, kReopenBar),
       worst < kReopenBar});
}

}  // namespace marvio
