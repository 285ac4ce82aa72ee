#include "marvio/tools/evaluation/trajectory_error.h"

#include <algorithm>
#include <cmath>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr Nanoseconds kMaxPairingGap = ToNanoseconds(0.01);
constexpr double kRpeSeconds = 1;

const NavState* NearestInTime(std::span<const NavState> states, Nanoseconds stamp) {
  auto nearest = std::ranges::lower_bound(states, stamp, {}, &NavState::stamp);
  if (nearest == states.end() ||
      (nearest != states.begin() && stamp - (nearest - 1)->stamp <= nearest->stamp - stamp)) {
    --nearest;
  }
  return std::abs(nearest->stamp - stamp) <= kMaxPairingGap ? &*nearest : nullptr;
}

// The median keeps gaps out of the frame rate.
int FramesInRpeSpan(std::span<const StatePair> pairs) {
  std::vector<Nanoseconds> steps;
  for (std::size_t i = 1; i < pairs.size(); ++i) {
    steps.push_back(pairs[i].estimate.stamp - pairs[i - 1].estimate.stamp);
  }
  const double frames = std::round(kRpeSeconds / ToSeconds(Median(steps)));
  return static_cast<int>(std::clamp(frames, 1.0, static_cast<double>(steps.size())));
}

Eigen::Vector3d StepInBodyFrame(const NavState& from, const NavState& to) {
  return from.world_from_imu.conjugate() * (to.position - from.position);
}

double RelativeError(std::span<const StatePair> pairs, std::size_t frames) {
  double sum = 0;
  for (std::size_t i = frames; i < pairs.size(); ++i) {
    const StatePair& from = pairs[i - frames];
    sum += (StepInBodyFrame(from.estimate, pairs[i].estimate) -
            StepInBodyFrame(from.truth, pairs[i].truth))
               .squaredNorm();
  }
  return std::sqrt(sum / static_cast<double>(pairs.size() - frames));
}

}  // namespace

std::vector<StatePair> PairByTime(std::span<const NavState> estimates,
                                  std::span<const NavState> truth) {
  const bool truth_is_shorter = truth.size() < estimates.size();
  std::vector<StatePair> pairs;
  for (const NavState& state : truth_is_shorter ? truth : estimates) {
    if (const NavState* other = NearestInTime(truth_is_shorter ? estimates : truth, state.stamp)) {
      pairs.push_back(truth_is_shorter ? StatePair{*other, state} : StatePair{state, *other});
    }
  }
  return pairs;
}

std::optional<TrajectoryError> EvaluateTrajectory(std::span<const StatePair> pairs) {
  if (pairs.size() < 3) return std::nullopt;
  TrajectoryError error;
  error.pairs = static_cast<int>(pairs.size());

  Eigen::Matrix3Xd estimates(3, error.pairs);
  Eigen::Matrix3Xd truth(3, error.pairs);
  for (int i = 0; i < error.pairs; ++i) {
    estimates.col(i) = pairs[i].estimate.position;
    truth.col(i) = pairs[i].truth.position;
  }
  error.truth_from_estimate = Eigen::umeyama(estimates, truth, /*with_scaling=*/false);
  error.ate = (error.truth_from_estimate * estimates - truth).norm() / std::sqrt(error.pairs);

  error.rpe_frames = FramesInRpeSpan(pairs);
  error.rpe = RelativeError(pairs, error.rpe_frames);
  return error;
}

PoseError ErrorSince(const StatePair& first, const StatePair& pair) {
  const Eigen::Quaterniond estimate_from_truth =
      YawBetween(first.truth.world_from_imu, first.estimate.world_from_imu);
  return {estimate_from_truth * (pair.truth.position - first.truth.position) -
              (pair.estimate.position - first.estimate.position),
          Log(estimate_from_truth * pair.truth.world_from_imu *
              pair.estimate.world_from_imu.conjugate())};
}

}  // namespace marvio
