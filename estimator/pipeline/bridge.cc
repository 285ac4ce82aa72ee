#include "marvio/estimator/pipeline/bridge.h"

#include <Eigen/Cholesky>

#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

constexpr double kUnseenSpeed = 1;    // m/s, beyond all that is known of the rig's velocity
constexpr double kUnseenTurn = 3e-3;  // rad/s
constexpr double kSteadyTime = 3;     // s, for which a vehicle tends to keep its velocity

// Adds an error of `speed`, in any direction, that has lasted for `seconds`.
void AddUnseenMotion(double speed, double seconds, StateMatrix& covariance) {
  const double variance = speed * speed / 3;
  covariance.diagonal().segment<3>(kPosition).array() += variance * seconds * seconds;
  covariance.diagonal().segment<3>(kVelocity).array() += variance;
  covariance.diagonal().segment<3>(kRotation).array() += std::pow(kUnseenTurn * seconds, 2);
}

double PositionVariance(const Estimate& estimate) {
  return estimate.covariance.diagonal().segment<3>(kPosition).sum();
}

}  // namespace

void Bridge::Advance(const Preintegration& imu, Nanoseconds stamp) {
  trusts_imu_ &= !imu.steps().empty();
  if (imu.steps().empty()) unfelt_seconds_ += ToSeconds(stamp - reckoned_.state.stamp);
  turn_variance_ += imu.NoiseCovariance().diagonal().segment<3>(kRotation).maxCoeff();
  if (trusts_imu_) {
    reckoned_.covariance = imu.PredictCovariance(reckoned_.state, reckoned_.covariance);
  }
  reckoned_.state = imu.Predict(reckoned_.state);
  reckoned_.state.stamp = stamp;
}

double Bridge::HeadingVariance() const {
  constexpr double kUnfeltTurn = 0.5;  // rad/s
  constexpr double kAnyHeading = 3.3;  // rad^2
  return std::min(kAnyHeading, turn_variance_ + std::pow(kUnfeltTurn * unfelt_seconds_, 2));
}

Estimate Bridge::Held() const {
  Estimate held = good_;
  held.state.stamp = reckoned_.state.stamp;
  held.state.world_from_imu = reckoned_.state.world_from_imu;
  held.state.velocity.setZero();
  AddUnseenMotion(good_.state.velocity.norm() + kUnseenSpeed,
                  ToSeconds(held.state.stamp - good_.state.stamp), held.covariance);
  held.covariance(kRotation + 2, kRotation + 2) += HeadingVariance();
  return held;
}

Arrival Bridge::ArrivalOf(const Window& window, const StateMatrix& covariance) const {
  Arrival guessed = ByVelocities(window);
  const Frame& newest = window.frames().back();
  const std::optional<Estimate> reckoned = ByImu(newest.State(), covariance);
  if (!reckoned || PositionVariance(*reckoned) >= PositionVariance(guessed.newest)) return guessed;
  return {*reckoned, newest.id};
}

// The new window measures tilt and velocity. How far the dead reckoning is off in those tells how
// far it is off in position, by one update of a Kalman filter. Empty if they contradict it.
std::optional<Estimate> Bridge::ByImu(const NavState& seen, const StateMatrix& covariance) const {
  constexpr double kChiSquare5 = 20.5;  // 99.9%
  constexpr std::array kMeasured = {kRotation, kRotation + 1, kVelocity, kVelocity + 1,
                                    kVelocity + 2};
  if (!trusts_imu_) return std::nullopt;
  const Eigen::Isometry3d aligning = Aligning(seen, reckoned_.state);
  const NavState aligned = Transformed(aligning, seen);
  Eigen::Vector<double, 5> innovation;
  innovation << Log(aligned.world_from_imu * reckoned_.state.world_from_imu.conjugate()).head<2>(),
      aligned.velocity - reckoned_.state.velocity;
  // The alignment has given the measured velocity the error of the reckoned heading.
  Eigen::Matrix<double, 5, kStateSize> jacobian =
      StateMatrix(StateMatrix::Identity())(kMeasured, Eigen::all);
  jacobian.col(kRotation + 2).tail<3>() = aligned.velocity.cross(Eigen::Vector3d::UnitZ());
  StateMatrix turn = StateMatrix::Identity();
  for (const int row : {kRotation, kVelocity}) turn.block<3, 3>(row, row) = aligning.linear();
  const StateMatrix both = reckoned_.covariance + turn * covariance * turn.transpose();
  const Eigen::LLT<Eigen::Matrix<double, 5, 5>> spread(jacobian * both * jacobian.transpose());
  if (!(innovation.dot(spread.solve(innovation)) < kChiSquare5)) return std::nullopt;

  const Eigen::Matrix<double, 5, kStateSize> shared = jacobian * reckoned_.covariance;
  const Eigen::Vector<double, kStateSize> step = shared.transpose() * spread.solve(innovation);
  Estimate arrived{reckoned_.state,
                   reckoned_.covariance - shared.transpose() * spread.solve(shared)};
  arrived.state.position += step.segment<3>(kPosition);
  arrived.state.world_from_imu = Exp(step.segment<3>(kRotation)) * arrived.state.world_from_imu;
  return arrived;
}

// The window has seen the last part of the way. The gap before it is crossed at the mean of the
// velocities on either side, as far as a velocity lasts.
Arrival Bridge::ByVelocities(const Window& window) const {
  const std::deque<Frame>& frames = window.frames();
  const Frame& first = *std::find_if(frames.begin(), frames.end() - 1, [&](const Frame& frame) {
    return frame.stamp >= good_.state.stamp;
  });
  const Eigen::Isometry3d aligning = Aligning(frames.back().State(), reckoned_.state);
  const NavState after = Transformed(aligning, first.State());
  const double gap = ToSeconds(first.stamp - good_.state.stamp);
  const double steady = 1 / (1 + std::pow(gap / kSteadyTime, 2));
  const Eigen::Vector3d mean = (good_.state.velocity + after.velocity) / 2;

  Estimate newest{reckoned_.state, good_.covariance};
  newest.state.position =
      good_.state.position + steady * gap * mean + (reckoned_.state.position - after.position);
  AddUnseenMotion((1 - steady) * mean.norm() + (after.velocity - mean).norm() + kUnseenSpeed, gap,
                  newest.covariance);
  newest.covariance(kRotation + 2, kRotation + 2) += HeadingVariance();
  return {newest, first.id};
}

}  // namespace marvio
