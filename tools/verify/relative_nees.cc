#include "marvio/tools/verify/relative_nees.h"

#include <fmt/core.h>

#include "marvio/estimator/sliding/factor_recovery.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/tools/verify/leak_check.h"
#include "marvio/tools/verify/nees_tally.h"

namespace marvio {
namespace {

constexpr Nanoseconds kRelativeSpan = ToNanoseconds(1);
constexpr Nanoseconds kLongestTruthGap = ToNanoseconds(0.06);
// A recording is no set of independent draws: its seconds share the errors of the scale, of the
// calibration and of the ground truth. So its bounds do not come from a count.
constexpr NeesBounds kRecordingBounds{2, 4};

std::optional<NavState> InterpolatedPose(std::span<const NavState> truth, Nanoseconds stamp) {
  const auto after = std::ranges::upper_bound(truth, stamp, {}, &NavState::stamp);
  if (after == truth.begin() || after == truth.end()) return std::nullopt;
  NavState pose = *(after - 1);
  if (after->stamp - pose.stamp > kLongestTruthGap) return std::nullopt;
  const double share = ToSeconds(stamp - pose.stamp) / ToSeconds(after->stamp - pose.stamp);
  pose.position += share * (after->position - pose.position);
  pose.world_from_imu = pose.world_from_imu.slerp(share, after->world_from_imu);
  return pose;
}

void TallyLastSecond(const SlidingWindow& sliding, std::span<const NavState> truth,
                     NeesTally& tally) {
  const Window& window = sliding.window();
  const Frame& to = window.frames().back();
  const Frame& from = *std::ranges::min_element(
      window.frames().begin(), window.frames().end() - 1, {},
      [&](const Frame& frame) { return std::abs(to.stamp - frame.stamp - kRelativeSpan); });
  // A state stands at the time offset as it was estimated then, on the IMU's clock like the truth.
  const std::optional<NavState> true_from = InterpolatedPose(truth, from.stamp);
  const std::optional<NavState> true_to = InterpolatedPose(truth, to.stamp);
  if (!true_from || !true_to) return;
  const auto marginals = AnchoredMarginals(StateInformation(window, sliding.DepthPrior()));
  if (!marginals) return;
  const Eigen::MatrixXd covariance =
      marginals->Covariance(std::array{from.pose.id(), to.pose.id()});
  const Eigen::MatrixXd jacobian = RelativePoseJacobian(from.pose, to.pose);
  tally.Add(
      LocalPoseError(RelativePose(from.State(), to.State()), RelativePose(*true_from, *true_to)),
      jacobian * covariance * jacobian.transpose());
}

}  // namespace

Eigen::Vector<double, 6> LocalPoseError(const Eigen::Isometry3d& measured,
                                        const Eigen::Isometry3d& actual) {
  const Eigen::Isometry3d difference = measured.inverse() * actual;
  Eigen::Vector<double, 6> error;
  error << difference.translation(), Log(Eigen::Quaterniond(difference.linear()));
  return error;
}

Finding VerifyRelativeNees(const Scenario& scenario, std::span<const NavState> truth,
                           const OdometryOptions& options) {
  std::array<NeesTally, 10> periods;
  LeakCheck leak;
  Odometry odometry(scenario.calibration, options);
  scenario.play(odometry, [&](const FrameResult& result, double seconds) {
    leak.Follow(odometry, result);
    if (result.health != Health::kTracking || !IsJustSolved(odometry, result)) return;
    const auto period = static_cast<std::size_t>(seconds / scenario.duration * periods.size());
    TallyLastSecond(odometry.sliding_window(), truth,
                    periods[std::min(period, periods.size() - 1)]);
  });
  std::string table = fmt::format("until (s){}\n", NeesTally::kHeader);
  NeesTally all;
  for (std::size_t i = 0; i < periods.size(); ++i) {
    table += fmt::format("{:9.1f}{}\n", scenario.duration * (i + 1) / periods.size(),
                         periods[i].Columns());
    all.Add(periods[i]);
  }
  table += fmt::format("{:>9}{}\n", "all", all.Columns());
  return leak.Judge(all.Judge(std::move(table), kRecordingBounds));
}

}  // namespace marvio
