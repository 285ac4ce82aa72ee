#include "marvio/estimator/aiding/wheel_aiding.h"

#include <ceres/loss_function.h>
#include <fmt/core.h>
#include <glog/logging.h>

#include "marvio/estimator/aiding/gate.h"
#include "marvio/estimator/aiding/stamped_list.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {
namespace {

constexpr Nanoseconds kLongestSpeedGap = ToNanoseconds(0.55);
constexpr double kWayToBegin = 0.1;         // m
constexpr double kFirstHeadingSigma = 0.3;  // rad
constexpr double kRollingError = 0.01;      // of one interval's way, as the tyres creep
constexpr double kWheelPatience = 10;       // s

}  // namespace

InputStatus WheelAiding::Add(const WheelSpeed& speed, const Window& window) {
  return options_.use ? AppendStamped(speed, 0, window, speeds_) : InputStatus::kAccepted;
}

void WheelAiding::ForgetAfter(Nanoseconds time) { EraseAfter(time, speeds_); }

// Only a speed from before `now` counts, so that it does not matter how early it was added.
std::optional<double> WheelAiding::SpeedAt(Nanoseconds time, Nanoseconds now) const {
  const auto after = std::ranges::upper_bound(speeds_, time, {}, &WheelSpeed::stamp);
  if (after == speeds_.begin() || after == speeds_.end()) return std::nullopt;
  const WheelSpeed& before = after[-1];
  const Nanoseconds gap = after->stamp - before.stamp;
  if (after->stamp >= now || after->arrival > now || gap > kLongestSpeedGap) return std::nullopt;
  return std::lerp(before.speed, after->speed, static_cast<double>(time - before.stamp) / gap);
}

std::vector<WheelAiding::Rolling> WheelAiding::Rollings(const Window& window) const {
  const std::deque<Frame>& frames = window.frames();
  const Eigen::Matrix3d gyro_scale = window.calibration().imu_scale().gyro;
  std::vector<Rolling> rollings;
  for (std::size_t i = 1; i < frames.size() && frames[i].keyframe; ++i) {
    Rolling rolling{&frames[i - 1], &frames[i], Eigen::Matrix3d::Zero(), Eigen::Matrix3d::Zero()};
    const Eigen::Vector3d bias = rolling.start->State().gyro_bias;
    Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
    for (Nanoseconds time = rolling.start->stamp; const ImuStep& step : rolling.end->imu->steps()) {
      const double seconds = ToSeconds(step.duration);
      const Eigen::Quaterniond half = Exp(gyro_scale * (step.gyro - bias) * (seconds / 2));
      const Eigen::Matrix3d turned = seconds * (turn * half).toRotationMatrix();
      const std::optional<double> speed = SpeedAt(time + step.duration / 2, frames.back().stamp);
      if (!speed) rolling.rolled.reset();
      if (rolling.rolled) *rolling.rolled += *speed * turned;
      rolling.turned += turned;
      turn *= half * half;
      time += step.duration;
    }
    // The speeds of the newest intervals may be still to come.
    const bool may_get_speeds =
        i + 3 > frames.size() && !speeds_.empty() && speeds_.front().arrival < frames.back().stamp;
    if (rolling.rolled || (options_.no_sideslip && !may_get_speeds)) rollings.push_back(rolling);
  }
  return rollings;
}

// Forward is where the rig has moved in its own axes, or the opposite where the wheels ran back.
void WheelAiding::Begin(std::span<const Rolling> rollings, Window& window) {
  const Eigen::Vector3d axle = options_.axle.vector();
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  double way = 0;
  for (const Rolling& rolling : rollings) {
    const Eigen::Vector3d moved =
        DisplacementOf(axle, rolling.start->pose.data(), rolling.end->pose.data());
    // A turn on the spot moves an IMU that is off the axle sideways.
    const double turn = RotationOf(rolling.start->pose.data())
                            .angularDistance(RotationOf(rolling.end->pose.data()));
    if (!rolling.rolled && moved.norm() < turn * options_.axle_sigma) continue;
    const Eigen::Matrix3d rolled = rolling.rolled.value_or(rolling.turned);
    sum += rolled.transpose() * moved;
    way += rolling.rolled ? std::min(moved.norm(), rolled.col(0).norm()) : moved.norm();
  }
  if (way < kWayToBegin) return;
  axes_ = TurnToZ(sum).conjugate().toRotationMatrix();
  VLOG(1) << "wheels: forward is " << axes_.col(2).transpose();
  // After a restart, the scale goes on from what was learned.
  believed_ << status_.wheel_scale, 0, 0, axle;
  window.BlockOf(kWheelsId) = Block(kWheelsId, std::span(believed_.data(), kWheelsSize), 0);
  verdicts_.clear();
}

// It touches no frame, so it stays out of the prior, and can be changed.
Measurement WheelAiding::Belief(const Window& window) const {
  Eigen::Vector<double, kWheelsSize> sigmas;
  sigmas << options_.scale_sigma, kFirstHeadingSigma, kFirstHeadingSigma,
      Eigen::Vector3d::Constant(options_.axle_sigma);
  const Eigen::Vector<double, kWheelsSize> value(window.BlockOf(kWheelsId).data());
  SquareRoot rows{Layout({kWheelsId}, window.Lookup()), sigmas.cwiseInverse().asDiagonal(),
                  (value - believed_).cwiseQuotient(sigmas)};
  return {{-1, 0, FactorKind::kWheels}, AsFactor(Prior(std::move(rows), window.Lookup()))};
}

// Where nothing else measures the scale, the noise in the path keeps pulling for a smaller world
// (see scale_monitor.h), and would take the wheels along by some percent a minute. So the belief
// moves the other way, by just enough to keep their scale where it was.
void WheelAiding::FollowScale(const SlidingWindow& sliding) {
  const Window& window = sliding.window();
  const double scale = window.BlockOf(kWheelsId).data()[kWheelScale];
  const double variance =
      sliding.marginals().value().Covariance(std::array{kWheelsId})(kWheelScale, kWheelScale);
  status_.wheel_scale_sigma = std::sqrt(variance);
  if (StereoGivesScale(window, window.typical_inverse_depth()) || MotionGivesScale(window) ||
      !window.BlockOf(kGeoId).constant()) {
    status_.wheel_scale = scale;
  } else {
    believed_[kWheelScale] -=
        (scale - status_.wheel_scale) * options_.scale_sigma * options_.scale_sigma / variance;
  }
}

// Without speeds, the way is taken to be as long as the window has it, and only its direction
// counts.
WheelTravel WheelAiding::TravelOf(const Rolling& rolling, const double* wheels) const {
  const Eigen::Vector3d forward = ForwardOf(wheels, axes_);
  const Eigen::Vector3d ahead = rolling.turned * forward;
  const Eigen::Vector3d moved = DisplacementOf(
      Eigen::Vector3d(wheels + kWheelAxle), rolling.start->pose.data(), rolling.end->pose.data());
  const Eigen::Matrix3d rolled = rolling.rolled.value_or(moved.dot(ahead) / ahead.squaredNorm() /
                                                         wheels[kWheelScale] * rolling.turned);
  const double way = (rolled * forward).norm();
  const double noise = options_.speed_noise * std::sqrt(rolling.end->imu->seconds());
  const Eigen::Matrix3d along = ahead * ahead.transpose() / ahead.squaredNorm();
  return {rolled,
          (rolling.rolled ? 1 / std::hypot(noise, kRollingError * way) : 0) * along +
              (Eigen::Matrix3d::Identity() - along) / std::hypot(noise, options_.sideslip * way)};
}

void WheelAiding::Attach(const Rolling& rolling, SlidingWindow& sliding) {
  static const auto loss = std::make_shared<const ceres::HuberLoss>(2);
  const double* wheels = sliding.window().BlockOf(kWheelsId).data();
  const WheelTravel travel = TravelOf(rolling, wheels);
  const Factor factor{std::make_shared<WheelFactor>(travel, axes_),
                      loss,
                      {rolling.start->pose.id(), rolling.end->pose.id(), kWheelsId}};
  const std::tuple stamps(rolling.start->stamp, rolling.end->stamp, rolling.rolled.has_value());
  if (!verdicts_.contains(stamps)) {
    if (!HasMarginalOf(kWheelsId, sliding)) return;
    const Eigen::Vector3d moved = DisplacementOf(
        Eigen::Vector3d::Zero(), rolling.start->pose.data(), rolling.end->pose.data());
    const double stretch =
        std::max((travel.whitener * travel.rolled * ForwardOf(wheels, axes_)).norm(),
                 (travel.whitener * moved).norm());
    verdicts_[stamps] = PassesGate(factor, stretch, sliding);
    Tally(rolling, verdicts_[stamps], wheels);
  }
  if (!verdicts_[stamps]) return;
  sliding.window().AddConstraint({{0, rolling.end->id, FactorKind::kWheels}, factor});
  has_speeds_ |= rolling.rolled.has_value();
}

void WheelAiding::Tally(const Rolling& rolling, bool agrees, const double* wheels) {
  ++(agrees ? status_.wheels_used : status_.wheels_rejected);
  if (agrees && !rolling.end->at_rest) rejected_seconds_ = rejected_rolled_ = rejected_moved_ = 0;
  if (agrees) return;
  rejected_seconds_ += rolling.end->imu->seconds();
  if (rolling.rolled) rejected_rolled_ += (*rolling.rolled * ForwardOf(wheels, axes_)).norm();
  rejected_moved_ += (rolling.end->State().position - rolling.start->State().position).norm();
}

void WheelAiding::Review(SlidingWindow& sliding, std::vector<std::string>& warnings) {
  Window& window = sliding.window();
  if (speeds_.empty() && !options_.no_sideslip) return;
  const Nanoseconds horizon = AidingHorizon(window);
  while (speeds_.size() > 1 && speeds_.front().stamp < horizon) speeds_.pop_front();
  verdicts_.erase(verdicts_.begin(), verdicts_.lower_bound({horizon, 0, false}));
  has_speeds_ = false;
  const std::vector<Rolling> rollings = Rollings(window);
  const Block& block = window.BlockOf(kWheelsId);
  if (block.constant()) Begin(rollings, window);
  if (block.constant()) return;
  window.DropConstraints(FactorKind::kWheels);
  if (HasMarginalOf(kWheelsId, sliding)) FollowScale(sliding);
  window.AddConstraint(Belief(window));
  for (const Rolling& rolling : rollings) Attach(rolling, sliding);
  if (rejected_seconds_ > kWheelPatience && !std::exchange(has_warned_, true)) {
    warnings.push_back(
        speeds_.empty()
            ? "the rig keeps moving sideways, against wheels.no_sideslip"
            : fmt::format("the wheels have been left out for {:.0f} s, in which they gave {:.1f} m "
                          "and the odometry "
                          "{:.1f} m; check their unit, which is m/s, their sign and their stamps",
                          rejected_seconds_, rejected_rolled_, rejected_moved_));
  }
}

void WheelAiding::Count(AidingStatus& status) const {
  status.wheels_used = status_.wheels_used;
  status.wheels_rejected = status_.wheels_rejected;
  status.wheel_scale = status_.wheel_scale;
  status.wheel_scale_sigma = status_.wheel_scale_sigma;
}

}  // namespace marvio
