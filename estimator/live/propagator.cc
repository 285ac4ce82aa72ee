#include "marvio/estimator/live/propagator.h"

#include "marvio/estimator/input/stamp_stream.h"

namespace marvio {

LiveState Propagator::Depart(const Departure& departure) {
  departure_ = departure;
  since_.emplace(departure.noise, imu_options_.gravity, departure.estimate.state,
                 ImuScale{departure.intrinsics.gyro, departure.intrinsics.accel});
  reached_ = departure.estimate.state.stamp;
  return Expressed(departure.estimate, departure.geo);
}

void Propagator::Add(const ImuSample& sample) {
  if (!samples_.empty()) {
    const double step = ToSeconds(sample.stamp - samples_.last_stamp());
    if (std::abs(step) > kSmallestJump) {
      samples_ = {};
      departure_.reset();
    } else if (step <= 0) {
      return;
    }
  }
  samples_.Add(sample);
  samples_.ForgetBefore(sample.stamp - ToNanoseconds(imu_options_.max_dead_reckoning + 1));
}

std::vector<ImuStep> Propagator::Steps(Nanoseconds begin, Nanoseconds end) const {
  if (samples_.empty() || begin < samples_.first_stamp() || end > samples_.last_stamp()) return {};
  const ImuIntrinsics& intrinsics = departure_->intrinsics;
  std::vector<ImuStep> steps = samples_.Steps(begin, end);
  for (ImuStep& step : steps) step.gyro -= intrinsics.GyroOffsetBy(step.accel);
  return steps;
}

std::optional<LiveState> Propagator::State() {
  if (!departure_ || samples_.empty()) return std::nullopt;
  const Nanoseconds now = samples_.last_stamp();
  const double age = ToSeconds(now - departure_->estimate.state.stamp);
  if (now < reached_ || reached_ < samples_.first_stamp() ||
      age > imu_options_.max_dead_reckoning) {
    return std::nullopt;
  }
  since_->Integrate(Steps(reached_, now));
  reached_ = now;
  const auto carried = [&](const Estimate& start) {
    return Estimate{since_->Predict(start.state),
                    since_->PredictCovariance(start.state, start.covariance)};
  };
  LiveState state = Expressed(carried(departure_->estimate), departure_->geo.transform(carried));
  state.age = age;
  if (age > max_age_ && state.health == Health::kTracking) state.health = Health::kImuOnly;
  return state;
}

LiveState Propagator::Expressed(const Estimate& estimate,
                                const std::optional<Estimate>& geo) const {
  const Departure& departure = *departure_;
  // Without a sample of that time the rate is unknown.
  constexpr double kUnknownRateVariance = 100;
  TurnRate turn{.variance = kUnknownRateVariance};
  for (const ImuStep& step : Steps(estimate.state.stamp - 1, estimate.state.stamp)) {
    constexpr double kShortestSpacing = 1e-4;  // s; samples of one packet may be stamped closer
    turn = {departure.intrinsics.gyro * (step.gyro - estimate.state.gyro_bias),
            std::pow(departure.noise.gyro_density, 2) /
                std::max(kShortestSpacing, ToSeconds(step.sample_spacing))};
  }
  LiveState state{
      .body = BodyStateOf(estimate, turn, departure.world_from_odometry, frames_.imu_from_body),
      .geo = std::nullopt,
      .health = departure.health,
      .reset_counter = departure.reset_counter};
  if (geo) state.geo = BodyStateOf(*geo, turn, TurnTo(frames_.axes), frames_.imu_from_body);
  return state;
}

}  // namespace marvio
