#include "marvio/estimator/pipeline/repeat_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// A real sensor's noise makes every image differ, so a false alarm costs next to nothing, and these
// can be tight.
constexpr double kFrozenTurn = 0.002;     // rad
constexpr double kFrozenVelocity = 0.02;  // m/s
constexpr double kFrozenSigmas = 5;
constexpr double kStillMemory = 1;     // s; over longer times the biases drift
constexpr double kFrozenRate = 0.02;   // rad/s, beyond the estimated bias
constexpr double kFrozenSpeed = 0.05;  // m/s, as estimated
constexpr double kFrozenPixels = 1.5;  // from one frame to the next

constexpr std::size_t kEnoughDistances = 200;

bool HasContent(const QueuedFrame& frame, std::size_t camera) {
  if (const auto* images = std::get_if<QueuedFrame::Images>(&frame.content)) {
    return camera < images->size() && !(*images)[camera].empty();
  }
  return std::ranges::count(std::get<QueuedFrame::Observations>(frame.content),
                            static_cast<int>(camera), &FeatureObservation::camera) > 0;
}

bool Repeats(const QueuedFrame& frame, int camera, RepeatDetector& detector) {
  const auto* images = std::get_if<QueuedFrame::Images>(&frame.content);
  return images != nullptr
             ? detector.Repeats((*images)[camera])
             : detector.Repeats(std::get<QueuedFrame::Observations>(frame.content), camera);
}

void TakeOut(QueuedFrame& frame, int camera) {
  if (auto* images = std::get_if<QueuedFrame::Images>(&frame.content)) {
    (*images)[camera] = cv::Mat();
    return;
  }
  std::erase_if(std::get<QueuedFrame::Observations>(frame.content),
                [camera](const FeatureObservation& each) { return each.camera == camera; });
}

}  // namespace

void RepeatFilter::Stillness::Add(const ImuStep& step) {
  const double dt = ToSeconds(step.duration);
  seconds += dt;
  const double share = std::min(dt / std::min(seconds, kStillMemory), 1.0);
  mean_gyro += share * (step.gyro - mean_gyro);
  mean_accel += share * (step.accel - mean_accel);
  const double kept = std::max(1 - dt / kStillMemory, 0.0);
  turn = kept * turn + dt * (step.gyro - mean_gyro);
  velocity = kept * velocity + dt * (step.accel - mean_accel);
}

bool RepeatFilter::Apply(QueuedFrame& frame, std::span<const ImuStep> steps,
                         std::vector<std::string>& warnings) {
  PerCamera repeats{};
  bool has_news = false;
  for (int camera = 0; camera < kMaxCameras; ++camera) {
    if (!HasContent(frame, camera)) continue;
    repeats[camera] = Repeats(frame, camera, detectors_[camera]);
    stale_[camera] = stale_[camera] && repeats[camera];
    has_news |= !repeats[camera];
  }
  const bool has_repeats = std::ranges::count(repeats, true) > 0;
  if (has_news) stillness_.reset();
  // A frame that is missing from frozen video may be the one in which the rig moves.
  if (!has_news && (has_repeats || stillness_) && !StaysStill(steps)) stale_.fill(true);

  bool is_emptied = has_repeats && !has_news;
  for (int camera = 0; camera < kMaxCameras; ++camera) {
    if (!repeats[camera]) continue;
    stale_[camera] |= has_news;
    is_emptied &= stale_[camera];
    if (!stale_[camera]) continue;
    TakeOut(frame, camera);
    if (std::exchange(has_warned_[camera], true)) continue;
    warnings.push_back(fmt::format(
        "cam{} repeats an earlier frame, as frozen video does; such frames count as missing",
        camera));
  }
  return is_emptied;
}

void RepeatFilter::Review(const FrameResult& result) {
  if (stillness_) return;
  std::swap(features_[0], features_[1]);
  features_[0] = result.observations;
  at_rest_ = result.at_rest;
  state_.reset();
  if (result.estimate && result.health != Health::kRecovering) state_ = result.estimate->state;
}

bool RepeatFilter::StaysStill(std::span<const ImuStep> steps) {
  const bool was_moving = !stillness_ && WasMoving();
  if (!stillness_) stillness_ = Stillness();
  for (const ImuStep& step : steps) stillness_->Add(step);
  const Stillness& still = *stillness_;
  const double sigmas = kFrozenSigmas * std::sqrt(kStillMemory);
  const double turn_limit = kFrozenTurn + sigmas * noise_.gyro_density;
  const bool turns_steadily = state_ && (still.mean_gyro - state_->gyro_bias).norm() >
                                            kFrozenRate + turn_limit / still.seconds;
  return !was_moving && !turns_steadily && still.turn.norm() < turn_limit &&
         still.velocity.norm() < kFrozenVelocity + sigmas * noise_.accel_density;
}

// The IMU cannot feel a steady motion, but the estimate or the last two frames show it.
bool RepeatFilter::WasMoving() const {
  if (at_rest_) return false;
  if (state_ && state_->velocity.norm() > kFrozenSpeed) return true;
  std::vector<double> distances;
  for (const FeatureObservation& now : features_[0]) {
    if (distances.size() == kEnoughDistances) break;
    const auto before = std::ranges::find_if(features_[1], [&](const FeatureObservation& each) {
      return each.track == now.track && each.camera == now.camera;
    });
    if (before != features_[1].end()) distances.push_back((now.pixel - before->pixel).norm());
  }
  return Median(std::move(distances)) > kFrozenPixels;
}

}  // namespace marvio
