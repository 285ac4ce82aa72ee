#include "marvio/estimator/live/live_estimator.h"

namespace marvio {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

// How far `now` lies from where the two velocities lead.
double StepBetweenStates(const NavState& before, const NavState& now) {
  const Eigen::Vector3d way =
      (before.velocity + now.velocity) * (ToSeconds(now.stamp - before.stamp) / 2);
  return (now.position - before.position - way).norm();
}

}  // namespace

InputStatus LiveEstimator::Add(LiveInput& input) {
  // Each frame up to the last sample may have been processed already, without this input.
  const auto arrived = [this](auto& late) -> const auto& {
    late.arrival = std::max(late.arrival, last_imu_stamp_ + 1);
    return late;
  };
  return std::visit(
      Overloaded{
          [&](const ImuSample& sample) {
            const InputStatus status = odometry_.AddImu(sample);
            if (status == InputStatus::kAccepted) last_imu_stamp_ = sample.stamp;
            return status;
          },
          [&](const ImagesInput& frame) { return odometry_.AddImages(frame.stamp, frame.images); },
          [&](const FeaturesInput& frame) {
            return odometry_.AddFeatures(frame.stamp, frame.features);
          },
          [&](PositionFix& fix) { return odometry_.AddPositionFix(arrived(fix)); },
          [&](WheelSpeed& speed) { return odometry_.AddWheelSpeed(arrived(speed)); }},
      input);
}

void LiveEstimator::Record(const LiveInput& input) {
  std::shared_ptr<InputObserver> recorder = std::move(live_.recorder);
  if (!recorder) return;
  std::visit(
      Overloaded{
          [&](const ImuSample& sample) { recorder->OnImu(sample); },
          [&](const ImagesInput& frame) { recorder->OnImages(frame.stamp, frame.images); },
          [&](const FeaturesInput& frame) { recorder->OnFeatures(frame.stamp, frame.features); },
          [&](const PositionFix& fix) { recorder->OnPositionFix(fix); },
          [&](const WheelSpeed& speed) { recorder->OnWheelSpeed(speed); }},
      input);
  live_.recorder = std::move(recorder);
}

void LiveEstimator::SendResults(Outbox& outbox) {
  for (FrameResult& result : odometry_.TakeResults()) {
    if (result.estimate) last_ = DepartureOf(result);
    std::optional<Departure> departure = result.estimate ? last_ : std::nullopt;
    outbox.Send(std::move(result), std::move(departure));
  }
  if (!has_map_) return;
  for (const MapUpdate& update : odometry_.TakeMapUpdates()) outbox.Send(update);
}

Departure LiveEstimator::DepartureOf(const FrameResult& result) {
  Departure departure = last_.value_or(Departure());
  const NavState& state = result.estimate->state;
  if (!last_) {
    departure.world_from_odometry = WorldFromOdometry(live_.frames, state);
  } else {
    const bool resumes =
        last_->health == Health::kRecovering && result.health != Health::kRecovering;
    departure.reset_counter += result.restarted || result.realigned || resumes ||
                               StepBetweenStates(last_->estimate.state, state) > live_.reset_step;
  }
  if (!last_ || result.keyframe) {
    departure.intrinsics = odometry_.CurrentCalibration().imu_intrinsics;
  }
  departure.estimate = *result.estimate;
  departure.geo = result.geo;
  departure.health = result.health;
  departure.noise = result.imu_noise;
  return departure;
}

}  // namespace marvio
