#include "marvio/tools/output/run_summary.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "marvio/config/text.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/evaluation/error_json.h"
#include "marvio/tools/output/calibration_changes.h"
#include "marvio/tools/output/run_folder.h"
#include "marvio/tools/output/shell_quote.h"

namespace marvio {
namespace {

constexpr int kSummaryFormat = 1;
constexpr std::array kRunStatusNames = {"running",           "complete", "interrupted", "bad_input",
                                        "never_initialized", "diverged", "failed"};

double MeanMilliseconds(const std::vector<double>& seconds) {
  return 1e3 * std::reduce(seconds.begin(), seconds.end()) /
         std::max<std::size_t>(seconds.size(), 1);
}

nlohmann::ordered_json TimingJson(const std::vector<double>& seconds) {
  return {{"mean", MeanMilliseconds(seconds)}, {"p99", 1e3 * Quantile(seconds, 0.99)}};
}

nlohmann::ordered_json TimingsJson(const RunSummary& summary) {
  const auto stage = [&](double StageTimes::* member) {
    std::vector<double> seconds;
    seconds.reserve(summary.stage_times.size());
    for (const StageTimes& times : summary.stage_times) seconds.push_back(times.*member);
    return TimingJson(seconds);
  };
  return {{"frame_ms", TimingJson(summary.frame_times)},
          {"tracking_ms", stage(&StageTimes::tracking)},
          {"solving_ms", stage(&StageTimes::solving)},
          {"marginalizing_ms", stage(&StageTimes::marginalizing)},
          {"slowest_frame_ms", 1e3 * summary.slowest_frame},
          {"estimator_s", summary.estimator_time},
          {"cpu_s", summary.cpu_time},
          {"wall_s", summary.wall_time},
          {"peak_memory_mb", summary.peak_memory_mb}};
}

nlohmann::ordered_json CountsJson(const RunSummary& summary, const RunInput& input) {
  return {{"frames", summary.frames},
          {"poses", summary.trajectory.size()},
          {"provisional_poses", summary.provisional_poses},
          {"keyframes", summary.keyframes},
          {"marginalizations", summary.marginalizations},
          {"restarts", summary.restarts},
          {"scale_losses", summary.scale_losses},
          {"warnings", summary.warnings},
          {"skipped_images", summary.skipped_images},
          {"frames_without_imu", input.frames_without_imu},
          {"duplicate_rows", input.sequence.repairs.duplicates},
          {"swapped_rows", input.sequence.repairs.swapped}};
}

nlohmann::ordered_json GapsJson(const std::vector<StreamGaps>& streams) {
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
  for (const StreamGaps& gaps : streams) {
    json[gaps.sensor] = {{"count", gaps.count}, {"longest_s", gaps.longest}};
  }
  return json;
}

std::vector<std::string> FarChanges(const RunSummary& summary, const RunInput& input) {
  return DescribeChanges(summary.calibration.Learned(), input.calibration.imu_noise,
                         input.config.odometry);
}

nlohmann::ordered_json CalibrationJson(const RunSummary& summary, const RunInput& input) {
  const LearnedCalibration learned = summary.calibration.Learned();
  nlohmann::ordered_json json = {{"moved_far", FarChanges(summary, input)},
                                 {"estimates", nlohmann::ordered_json::object()},
                                 {"noise_in_use", nullptr}};
  for (const CalibrationParameter& each : learned.parameters) {
    json["estimates"][each.name] = {{"value", each.value},
                                    {"sigma", each.sigma},
                                    {"given", each.given},
                                    {"given_sigma", each.given_sigma}};
  }
  for (std::size_t i = 0; learned.noise && i < kNoiseNames.size(); ++i) {
    json["noise_in_use"][kNoiseNames[i]] = (*learned.noise)[i];
  }
  return json;
}

std::optional<double> AteOf(const std::vector<NavState>& states, const RunInput& input) {
  return EvaluateTrajectory(PairByTime(states, input.sequence.truth))
      .transform([](const TrajectoryError& error) { return error.ate; });
}

nlohmann::ordered_json MapJson(const MapSummary& map, const RunInput& input) {
  nlohmann::ordered_json json = {{"keyframes", map.keyframes}, {"landmarks", map.landmarks},
                                 {"loops", map.loops},         {"global_poses", map.global.size()},
                                 {"global_ate_m", nullptr},    {"refined_ate_m", nullptr}};
  if (const auto ate = AteOf(map.global, input)) json["global_ate_m"] = *ate;
  if (const auto ate = AteOf(map.refined, input)) json["refined_ate_m"] = *ate;
  return json;
}

std::string MapLine(const MapSummary& map, const RunInput& input) {
  std::string line = fmt::format("Map      {} keyframes, {} landmarks, {} loops", map.keyframes,
                                 map.landmarks, map.loops);
  if (const auto ate = AteOf(map.global, input)) line += fmt::format("; ATE {:.4f} m global", *ate);
  if (const auto ate = AteOf(map.refined, input)) line += fmt::format(", {:.4f} m refined", *ate);
  return line + "\n";
}

bool HasFixes(const RunInput& input) { return !input.sequence.gnss.fixes.empty(); }

bool HasWheels(const RunInput& input) {
  return !input.sequence.speeds.empty() || input.config.odometry.wheels.no_sideslip;
}

void AddAidingJson(const RunSummary& summary, const RunInput& input, nlohmann::ordered_json& json) {
  const AidingStatus& aiding = summary.aiding;
  if (HasFixes(input)) {
    json["gnss"] = {{"fixes", input.sequence.gnss.fixes.size()},
                    {"used", aiding.fixes_used},
                    {"rejected", aiding.fixes_rejected},
                    {"poses", summary.geo_poses},
                    {"origin", nullptr}};
    if (const auto& geodesy = input.geodesy) {
      json["gnss"]["origin"] = {geodesy->origin.x(), geodesy->origin.y(), geodesy->origin.z()};
    }
  }
  if (!HasWheels(input)) return;
  json["wheels"] = {{"used", aiding.wheels_used},
                    {"rejected", aiding.wheels_rejected},
                    {"scale", aiding.wheel_scale},
                    {"scale_sigma", aiding.wheel_scale_sigma}};
}

std::string AidingLines(const RunSummary& summary, const RunInput& input) {
  const AidingStatus& aiding = summary.aiding;
  std::string lines;
  if (HasFixes(input)) {
    lines += fmt::format("Fixes    {} used, {} rejected; {} poses in {}\n", aiding.fixes_used,
                         aiding.fixes_rejected, summary.geo_poses, run_file::kGeo);
  }
  if (HasWheels(input)) {
    lines += fmt::format("Wheels   {} intervals used, {} rejected; scale {:.4f} +- {:.4f}\n",
                         aiding.wheels_used, aiding.wheels_rejected, aiding.wheel_scale,
                         aiding.wheel_scale_sigma);
  }
  return lines;
}

std::string RestartNote(const RunSummary& summary) {
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < kRestartReasonNames.size(); ++i) {
    const int count = summary.restarts_by_reason[i];
    if (count > 0) reasons.push_back(fmt::format("{}: {}", kRestartReasonNames[i], count));
  }
  return fmt::format("restarts after divergence: {} ({})", summary.restarts, Join(reasons, ", "));
}

std::optional<std::string> ScaleNote(const RunSummary& summary) {
  if (summary.provisional_poses == 0) return std::nullopt;
  if (summary.frames_by_health[static_cast<int>(Health::kTracking)] == 0) {
    return "the scale never settled, so every pose is provisional and distances may be far off; "
           "one camera needs changes of velocity to see the scale";
  }
  // A few provisional poses at the start are usual.
  if (summary.scale_losses == 0) return std::nullopt;
  return fmt::format("times the scale became uncertain again: {}; {} of {} poses are provisional",
                     summary.scale_losses, summary.provisional_poses, summary.trajectory.size());
}

// What the user should know before trusting the trajectory.
std::vector<std::string> RunNotes(const RunSummary& summary, const RunInput& input) {
  std::vector<std::string> notes;
  if (const auto note = ScaleNote(summary)) notes.push_back(*note);
  for (const StreamGaps& gaps : summary.gaps) {
    if (gaps.count == 0) continue;
    notes.push_back(
        fmt::format("gaps in {}: {}, the longest {:.3f} s", gaps.sensor, gaps.count, gaps.longest));
  }
  if (summary.restarts > 0) notes.push_back(RestartNote(summary));
  for (const auto& [count, what] :
       {std::pair(summary.frames_by_health[static_cast<int>(Health::kImuOnly)],
                  "frames on the IMU alone"),
        {summary.skipped_images, "unreadable images skipped"},
        {input.frames_without_imu, "frames outside the IMU's time skipped"},
        {input.sequence.repairs.duplicates, "duplicate rows dropped"},
        {input.sequence.repairs.swapped, "swapped rows sorted"}}) {
    if (count > 0) notes.push_back(fmt::format("{}: {}", what, count));
  }
  return notes;
}

std::string PathForShell(const std::filesystem::path& path) {
  return ShellQuote((path.string().starts_with('-') ? "." / path : path).string());
}

}  // namespace

void RunSummary::Add(const ReplayedFrame& frame, const RunInput& input) {
  const FrameResult& result = frame.result;
  ++frames;
  keyframes += result.keyframe;
  marginalizations += static_cast<int>(result.priors.size());
  restarts += result.restarted;
  if (result.restart_reason) ++restarts_by_reason[static_cast<int>(*result.restart_reason)];
  calibration.Add(result);
  aiding = result.aiding;
  geo_poses += result.geo.has_value();
  warnings += static_cast<int>(result.warnings.size());
  ++frames_by_health[static_cast<int>(result.health)];
  last_health = result.health;
  estimator_time += frame.seconds;
  slowest_frame = std::max(slowest_frame, frame.seconds);
  if (result.health == Health::kTracking) scale_is_settled = true;
  if (result.health == Health::kInitializing) {
    scale_losses += std::exchange(scale_is_settled, false);
    provisional_poses += result.estimate.has_value();
  }
  if (result.estimate) {
    if (!first_pose) {
      first_pose = ToSeconds(result.image_stamp - input.sequence.frames.front().stamp);
    }
    trajectory.push_back(result.estimate->state);
    // The start's work is done once, and would distort the figures for a frame.
    if (trajectory.size() == 2) {
      frame_times.clear();
      stage_times.clear();
    }
  }
  frame_times.push_back(frame.seconds);
  stage_times.push_back(result.times);
}

std::string FormatSummaryJson(const RunSummary& summary, const RunInput& input) {
  nlohmann::ordered_json json = {
      {"format_version", kSummaryFormat},
      {"marvio_version", MARVIO_VERSION},
      {"status", kRunStatusNames[static_cast<int>(summary.status)]},
      {"partial", summary.status != RunStatus::kComplete &&
                      summary.status != RunStatus::kNeverInitialized &&
                      summary.status != RunStatus::kDiverged},
      {"message", summary.message},
      {"name", input.sequence.name},
      {"sequence", std::filesystem::absolute(input.sequence.path).string()},
      {"cameras", input.sequence.camera_count},
      {"first_pose_s", nullptr},
      {"counts", CountsJson(summary, input)},
      {"health", {}},
      {"restarts", {}},
      {"calibration", CalibrationJson(summary, input)},
      {"gaps", GapsJson(summary.gaps)},
      {"timings", TimingsJson(summary)},
      {"error", nullptr},
      {"notes", input.notes}};
  for (const std::string& note : RunNotes(summary, input)) json["notes"].push_back(note);
  if (summary.first_pose) json["first_pose_s"] = *summary.first_pose;
  for (std::size_t i = 0; i < kHealthNames.size(); ++i) {
    json["health"][kHealthNames[i]] = summary.frames_by_health[i];
  }
  for (std::size_t i = 0; i < kRestartReasonNames.size(); ++i) {
    json["restarts"][kRestartReasonNames[i]] = summary.restarts_by_reason[i];
  }
  if (summary.error) json["error"] = ErrorJson(*summary.error);
  if (summary.map) json["map"] = MapJson(*summary.map, input);
  AddAidingJson(summary, input, json);
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

std::string FormatSummaryText(const RunSummary& summary, const RunInput& input,
                              const std::filesystem::path& folder) {
  std::string text = fmt::format("Frames   {} {}, {} keyframes, {} poses", summary.frames,
                                 input.sequence.camera_count == 1 ? "mono" : "stereo",
                                 summary.keyframes, summary.trajectory.size());
  text += summary.first_pose ? fmt::format(" from {:.2f} s on\n", *summary.first_pose) : "\n";
  for (const std::string& note : RunNotes(summary, input)) text += "Note     " + note + "\n";
  if (const std::vector<std::string> changes = FarChanges(summary, input); !changes.empty()) {
    text += fmt::format("Learned  {}\n", Join(changes, ", "));
  }
  text += fmt::format(
      "Time     {:.2f} ms a frame (99%: {:.2f} ms, slowest: {:.0f} ms), {:.2f} s of CPU, {:.2f} s "
      "in all, {:.0f} MB\n",
      MeanMilliseconds(summary.frame_times), 1e3 * Quantile(summary.frame_times, 0.99),
      1e3 * summary.slowest_frame, summary.cpu_time, summary.wall_time, summary.peak_memory_mb);
  if (summary.error) {
    text += fmt::format("Error    ATE {:.4f} m, RPE {:.4f} m over {} frames\n", summary.error->ate,
                        summary.error->rpe, summary.error->rpe_frames);
    text += fmt::format(
        "         rotation {:.3f} deg, scale {:+.2f}%, {:.4f} m with only position and yaw "
        "aligned\n",
        summary.error->rotation * 180 / std::numbers::pi, 100 * summary.error->scale,
        summary.error->ate_yaw);
  } else if (!input.sequence.truth.empty() && !summary.trajectory.empty()) {
    text += "Error    unknown: the ground truth does not cover the poses' times\n";
  }
  if (summary.map) text += MapLine(*summary.map, input);
  text += AidingLines(summary, input);
  text += fmt::format("Results  {}\n", folder.string());
  if (summary.error) {
    text += fmt::format("evo_ape tum {} {} --align\n", PathForShell(folder / run_file::kTruth),
                        PathForShell(folder / run_file::kTrajectory));
  }
  return text;
}

}  // namespace marvio
