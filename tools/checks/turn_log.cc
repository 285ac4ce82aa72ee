#include "marvio/tools/checks/turn_log.h"

namespace marvio {

TurnLog::TurnLog(const ImuRecord& imu, const RigCamera& camera)
    : imu_(imu), camera_(camera), meter_(camera.intrinsics) {}

void TurnLog::AddObservations(Nanoseconds stamp, std::span<const FeatureObservation> observations) {
  if (observations.empty() || repeats_.Repeats(observations, 0)) return;
  if (EndStretch(stamp, observations)) meter_.Begin(stamp, observations);
}

void TurnLog::AddImage(Nanoseconds stamp, const cv::Mat& image) {
  if (image.empty() || repeats_.Repeats(image)) return;
  if (!tracker_) {
    tracker_.emplace(std::vector{camera_}, TrackerOptions{.max_features = 100});
    last_image_ = stamp;
  }
  const double seconds = ToSeconds(stamp - std::exchange(last_image_, stamp));
  if (EndStretch(stamp, tracker_->Track({&image, 1}, Eigen::Quaterniond::Identity(), seconds))) {
    meter_.Begin(stamp, tracker_->CompleteKeyframe());
  }
}

bool TurnLog::EndStretch(Nanoseconds stamp, std::span<const FeatureObservation> observations) {
  if (begin_ && stamp - *begin_ < kStretch) return false;
  if (begin_ && !imu_.HasGap(*begin_, stamp)) {
    ++attempts_;
    const Eigen::Vector3d expected_rate =
        camera_.imu_from_camera.linear().transpose() * imu_.MeanRate(*begin_, stamp, 0);
    std::optional<Eigen::Vector3d> likely_travel;
    if (trusts_gyro_ && !stretches_.empty()) likely_travel = stretches_.back().travel;
    if (std::optional<Stretch> stretch =
            meter_.End(stamp, observations, expected_rate, likely_travel)) {
      if (stretch->turn) turns_.push_back(*stretch->turn);
      stretches_.push_back(std::move(*stretch));
    }
  }
  begin_ = stamp;
  return true;
}

}  // namespace marvio
