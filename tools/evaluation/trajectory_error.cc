#include "marvio/tools/evaluation/trajectory_error.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "marvio/factors/geometry/best_yaw.h"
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

double SquaredStepError(const StatePair& from, const StatePair& to) {
  return (StepInBodyFrame(from.estimate, to.estimate) - StepInBodyFrame(from.truth, to.truth))
      .squaredNorm();
}

double RelativeError(std::span<const StatePair> pairs, std::size_t frames) {
  double sum = 0;
  for (std::size_t i = frames; i < pairs.size(); ++i) {
    sum += SquaredStepError(pairs[i - frames], pairs[i]);
  }
  return std::sqrt(sum / static_cast<double>(pairs.size() - frames));
}

// Each pose goes with the first one whose way from it is nearest to `distance`, if within a tenth.
std::optional<double> ErrorOver(double distance, std::span<const StatePair> pairs,
                                std::span<const double> ways) {
  double sum = 0;
  int count = 0;
  for (std::size_t i = 0; i + 1 < ways.size(); ++i) {
    const std::span<const double> later = ways.subspan(i + 1);
    const double wanted = ways[i] + distance;
    auto end = std::ranges::lower_bound(later, wanted);
    if (end == later.end() || (end != later.begin() && wanted - end[-1] <= *end - wanted)) {
      end = std::ranges::lower_bound(later, end[-1]);
    }
    if (std::abs(*end - wanted) > distance / 10) continue;
    sum += SquaredStepError(pairs[i], pairs[i + 1 + (end - later.begin())]);
    ++count;
  }
  return count > 0 ? std::optional(std::sqrt(sum / count)) : std::nullopt;
}

std::vector<ErrorOverDistance> ErrorsByDistance(std::span<const StatePair> pairs) {
  std::vector<double> ways(pairs.size());
  for (std::size_t i = 1; i < pairs.size(); ++i) {
    ways[i] = ways[i - 1] + (pairs[i].truth.position - pairs[i - 1].truth.position).norm();
  }
  std::vector<ErrorOverDistance> errors;
  for (int i = 0;; ++i) {
    const int decade = i / 3;
    const double distance = std::array{1, 2, 5}[i % 3] * std::pow(10, decade);
    if (!(distance <= ways.back() / 2)) return errors;
    if (const auto error = ErrorOver(distance, pairs, ways)) errors.push_back({distance, *error});
  }
}

// Both are about their centres.
double AteAfterYaw(const Eigen::Matrix3Xd& estimates, const Eigen::Matrix3Xd& truth) {
  const Eigen::AngleAxisd turn(BestYaw(truth * estimates.transpose()), Eigen::Vector3d::UnitZ());
  return (turn.toRotationMatrix() * estimates - truth).norm() / std::sqrt(truth.cols());
}

double RotationError(std::span<const StatePair> pairs,
                     const Eigen::Quaterniond& truth_from_estimate) {
  double sum = 0;
  for (const StatePair& pair : pairs) {
    sum += std::pow(pair.truth.world_from_imu.angularDistance(truth_from_estimate *
                                                              pair.estimate.world_from_imu),
                    2);
  }
  return std::sqrt(sum / static_cast<double>(pairs.size()));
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

  const Eigen::Matrix3d turn = error.truth_from_estimate.linear();
  error.rotation = RotationError(pairs, Eigen::Quaterniond(turn));
  estimates.colwise() -= estimates.rowwise().mean().eval();
  truth.colwise() -= truth.rowwise().mean().eval();
  error.ate_yaw = AteAfterYaw(estimates, truth);
  const double overlap = (turn * estimates).cwiseProduct(truth).sum();
  if (overlap > 0) error.scale = estimates.squaredNorm() / overlap - 1;

  error.by_distance = ErrorsByDistance(pairs);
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
