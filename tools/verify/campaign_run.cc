#include "marvio/tools/verify/campaign_run.h"

namespace marvio {
namespace {

constexpr double kCampaignSigmaFloor = 0.01;  // m
constexpr double kTraceInterval = 0.5;        // s

void ExtendTrace(const FrameResult& result, const NavState& truth,
                 const std::optional<PositionCheck::Error>& error,
                 std::vector<CampaignRun::TracePoint>& trace) {
  const double seconds = SimulatedSeconds(truth.stamp);
  const auto slot = [](double time) { return static_cast<int>(time / kTraceInterval); };
  if (!trace.empty() && slot(seconds) == slot(trace.back().seconds)) return;
  trace.push_back({seconds, result.health, result.landmarks, truth.velocity.norm(), error,
                   result.estimate ? result.estimate->state.velocity.norm() : 0});
}

}  // namespace

CampaignRun MeasureCampaignRun(const CampaignDraw& draw, const OdometryOptions& options) {
  Simulation simulation(draw.truth);
  Odometry odometry(draw.believed, options);
  CampaignRun run;
  run.draw = draw;
  PositionCheck check(kCampaignSigmaFloor);
  std::vector<StatePair> pairs;
  int tracking = 0;
  const auto on_result = [&](const FrameResult& result, const NavState& truth) {
    const double seconds = SimulatedSeconds(truth.stamp);
    ExtendTrace(result, truth, check.Add(result, truth), run.trace);
    if (result.restarted) run.restarts.push_back({seconds, result.restart_reason.value()});
    if (!result.estimate) return;
    if (!run.first_pose) run.first_pose = seconds;
    if (result.health == Health::kTracking) ++tracking;
    pairs.push_back({result.estimate->state, truth});
  };
  // Caught, so that the report can name the seed.
  try {
    Feed(simulation, odometry, on_result, draw.Filter());
  } catch (const std::exception& error) {
    run.exception = error.what();
  }
  run.tracking_share = tracking / static_cast<double>(simulation.frame_count());
  if (const auto error = EvaluateTrajectory(pairs)) run.ate = error->ate;
  run.worst = check.worst();
  return run;
}

}  // namespace marvio
