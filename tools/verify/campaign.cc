#include "marvio/tools/verify/campaign.h"

#include <fmt/core.h>

#include <algorithm>

#include "marvio/config/text.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/process/parallel.h"

namespace marvio {
namespace {

constexpr int kMostLostPercent = 1;
constexpr double kLeastTrackingShare = 0.5;
// An honest covariance gives about 1 at any one frame, and more at the worst.
constexpr double kLeastMedianSigmas = 0.5;

struct CampaignTally {
  void Add(const CampaignRun& run) {
    ++runs;
    restarted += run.restarts.empty() ? 0 : 1;
    lost += run.IsLost() ? 1 : 0;
    overconfident += run.IsOverconfident() ? 1 : 0;
    threw += run.exception.empty() ? 0 : 1;
    tracking_sum += run.tracking_share;
    tracking_shares.push_back(run.tracking_share);
    if (run.tracking_share > 0) worst_sigmas.push_back(run.worst.in_sigmas);
    if (run.ate) ates.push_back(*run.ate);
  }

  [[nodiscard]] std::string Row(std::string_view label) const {
    if (runs == 0) return "";
    return fmt::format("{:<15}{:5}{:11}{:9}{:14}{:9.0f}%{:13.2f}{:9.3f}\n", label, runs, restarted,
                       lost - restarted, overconfident, 100 * Median(tracking_shares),
                       Median(worst_sigmas), Median(ates));
  }

  int runs = 0;
  int restarted = 0;
  int lost = 0;
  int overconfident = 0;
  int threw = 0;
  double tracking_sum = 0;
  std::vector<double> tracking_shares;
  std::vector<double> worst_sigmas;  // of the runs that were ever tracking
  std::vector<double> ates;
};

std::string FormatCampaignGroups(std::span<const CampaignRun> runs, const CampaignTally& all) {
  std::array<CampaignTally, kPlatformNames.size()> platforms;
  std::array<CampaignTally, 2> rigs;
  std::array<CampaignTally, kFaultNames.size()> faults;
  for (const CampaignRun& run : runs) {
    platforms[static_cast<int>(PlatformOf(run.draw.truth.motion))].Add(run);
    rigs[run.draw.truth.calibration.cameras.size() - 1].Add(run);
    for (const DrawnFault& fault : run.draw.faults) faults[static_cast<int>(fault.kind)].Add(run);
  }
  std::string table = fmt::format(
      "{:56}{:-^30}\n{:16}runs  restarted  no pose  over 6 sigma  tracking  worst sigma  ATE (m)\n",
      "", " medians ", "");
  for (std::size_t i = 0; i < platforms.size(); ++i) table += platforms[i].Row(kPlatformNames[i]);
  table += "\n" + rigs[0].Row("mono") + rigs[1].Row("stereo") + "\n";
  for (std::size_t i = 0; i < faults.size(); ++i) table += faults[i].Row(kFaultNames[i]);
  return table + "\n" + all.Row("all");
}

std::string FormatWorstError(const PositionCheck::Error& error) {
  return fmt::format("{:.1f} sigma ({:.2f} m) at {:.1f} s", error.in_sigmas, error.distance,
                     SimulatedSeconds(error.stamp));
}

// Empty if nothing went wrong.
std::string FormatMishaps(const CampaignRun& run) {
  std::vector<std::string> mishaps;
  if (!run.first_pose) mishaps.emplace_back("never started");
  for (const CampaignRun::Restart& restart : run.restarts) {
    mishaps.push_back(fmt::format("restart at {:.1f} s ({})", restart.seconds,
                                  kRestartReasonNames[static_cast<int>(restart.reason)]));
  }
  if (run.IsOverconfident()) mishaps.push_back(FormatWorstError(run.worst));
  if (!run.exception.empty()) mishaps.push_back("threw: " + run.exception);
  if (mishaps.empty()) return "";
  return fmt::format("{} => {}\n", run.draw.Summary(), Join(mishaps, ", "));
}

std::string FormatRunTrace(const CampaignRun& run) {
  const SimulationOptions& truth = run.draw.truth;
  const ImuNoise& noise = truth.calibration.imu_noise;
  const ImuNoise& stated = run.draw.believed.imu_noise;
  std::string text = fmt::format(
      "{}\nnoise: {:.2f} px, gyroscope x{:.1f}, accelerometer x{:.1f}; gyroscope bias {:.3f} "
      "rad/s; "
      "time offset {:.1f} ms\n\n"
      "time (s)  health        landmarks  true speed  estimated  error (m)  sigma (m)  in sigmas\n",
      run.draw.Summary(), truth.pixel_noise, noise.gyro_density / stated.gyro_density,
      noise.accel_density / stated.accel_density, truth.initial_gyro_bias.norm(),
      1e3 * truth.calibration.time_offset);
  for (const CampaignRun::TracePoint& point : run.trace) {
    text += fmt::format("{:8.2f}  {:<14}{:9}{:12.2f}", point.seconds,
                        kHealthNames[static_cast<int>(point.health)], point.landmarks,
                        point.true_speed);
    if (point.error) {
      text += fmt::format("{:11.2f}{:11.3f}{:11.3f}{:11.1f}", point.speed, point.error->distance,
                          point.error->sigma, point.error->in_sigmas);
    }
    text += "\n";
  }
  if (run.first_pose) text += fmt::format("\nfirst pose at {:.1f} s\n", *run.first_pose);
  if (run.tracking_share > 0) text += "worst while tracking: " + FormatWorstError(run.worst) + "\n";
  return text + "\n";
}

}  // namespace

Finding JudgeCampaign(std::span<const CampaignRun> runs) {
  CampaignTally all;
  std::string mishaps;
  for (const CampaignRun& run : runs) {
    all.Add(run);
    mishaps += FormatMishaps(run);
  }
  const double tracking = all.tracking_sum / std::max(all.runs, 1);
  const double median_sigmas = Median(all.worst_sigmas);
  Finding finding;
  finding.table = (runs.size() == 1 ? FormatRunTrace(runs[0]) : "") +
                  FormatCampaignGroups(runs, all) + (mishaps.empty() ? "" : "\n" + mishaps);
  finding.verdict = fmt::format(
      "{} of {} runs restarted or never started (under {}% may), and {} were over {} sigma off "
      "while tracking (none may). {:.0f}% of frames were tracking (over {}% must), and the median "
      "run's worst error was {:.2f} sigma (at least {})",
      all.lost, all.runs, kMostLostPercent, all.overconfident, kMostTrackingSigmas, 100 * tracking,
      100 * kLeastTrackingShare, median_sigmas, kLeastMedianSigmas);
  if (all.threw > 0) finding.verdict += fmt::format(". {} ended in an exception", all.threw);
  finding.passed = 100 * all.lost < kMostLostPercent * all.runs && all.overconfident == 0 &&
                   all.threw == 0 && tracking > kLeastTrackingShare &&
                   median_sigmas >= kLeastMedianSigmas;
  return finding;
}

Finding VerifyCampaign(const OdometryOptions& options, const CampaignOptions& campaign) {
  std::vector<CampaignRun> runs(campaign.runs);
  const auto measure = [&](int run) {
    runs[run] =
        MeasureCampaignRun(DrawCampaignRun(campaign.seed + run, campaign.duration), options);
  };
  ParallelFor(campaign.runs, measure, campaign.threads);
  return JudgeCampaign(runs);
}

}  // namespace marvio
