#include "marvio/estimator/pipeline/accel_check.h"

#include <utility>

#include "marvio/estimator/input/input_checks.h"

namespace marvio {
namespace {

constexpr Nanoseconds kBiasMemory = ToNanoseconds(10);
constexpr std::size_t kStretchesAtOnce = 4;

}  // namespace

// The buffer's samples are already without what the acceleration adds to the gyroscope's.
AccelCheck::AccelCheck(const Calibration& given, double gravity)
    : camera_(given.cameras[0]),
      time_offset_(given.time_offset),
      intrinsics_{.gyro = given.imu_intrinsics.gyro, .accel = given.imu_intrinsics.accel},
      gravity_(gravity),
      meter_(camera_.intrinsics),
      comparison_(camera_.intrinsics) {}

void AccelCheck::AddSteps(std::span<const ImuStep> steps) {
  for (const ImuStep& step : steps) {
    const double seconds = ToSeconds(step.duration);
    seconds_ += seconds;
    gyro_turn_ += seconds * step.gyro;
    if (!IsUsualAccel((intrinsics_.accel * step.accel).norm(), gravity_)) {
      unusual_seconds_ += seconds;
    }
  }
}

void AccelCheck::AddFeatures(Nanoseconds image_stamp, std::span<const FeatureObservation> features,
                             const ImuBuffer& imu, Nanoseconds time) {
  if (axes_.confirmed.all() || features.empty() || (begin_ && image_stamp - *begin_ < kStretch)) {
    return;
  }
  EndStretch(image_stamp, features);
  if (stretches_.size() > kStretchesAtOnce && turns_.size() >= kFewestTurns) Compare(imu, time);
  meter_.Begin(image_stamp, features);
  begin_ = image_stamp;
  gyro_turn_.setZero();
}

void AccelCheck::EndStretch(Nanoseconds image_stamp, std::span<const FeatureObservation> features) {
  if (!begin_) return;
  const Eigen::Vector3d expected_rate =
      camera_.imu_from_camera.linear().transpose() * gyro_turn_ / ToSeconds(image_stamp - *begin_);
  std::optional<Eigen::Vector3d> likely_travel;
  if (!stretches_.empty()) likely_travel = stretches_.back().travel;
  if (std::optional<Stretch> stretch =
          meter_.End(image_stamp, features, expected_rate, likely_travel)) {
    if (stretch->turn) turns_.push_back(*stretch->turn);
    stretches_.push_back(*std::move(stretch));
  }
  const auto is_old = [&](const auto& each) { return image_stamp - each.begin > kBiasMemory; };
  std::erase_if(turns_, is_old);
  std::erase_if(stretches_, is_old);
}

// The newest stretch waits, since the IMU may not reach to its end yet.
void AccelCheck::Compare(const ImuBuffer& imu, Nanoseconds time) {
  const std::vector<ImuSample> samples = imu.SamplesThrough(time);
  const ImuRecord record(samples, time_offset_, intrinsics_);
  const GyroAgreement agreement =
      CompareNearLag(turns_, record, camera_.imu_from_camera.linear(), 0);
  std::vector<Stretch> newest = {std::move(stretches_.back())};
  stretches_.pop_back();
  std::erase_if(stretches_,
                [&](const Stretch& each) { return record.HasGap(each.begin, each.end); });
  comparison_.Add(stretches_, GyroAlignment(record, agreement, camera_.imu_from_camera));
  stretches_ = std::move(newest);
  axes_ = comparison_.Result();
}

void AccelCheck::Qualify(FrameResult& result) {
  std::optional<std::string> fault = Fault();
  if ((fault || axes_.is_doubted) && result.health == Health::kTracking) {
    result.health = Health::kInitializing;
  }
  if (fault && !std::exchange(has_warned_, true)) result.warnings.push_back(*std::move(fault));
}

std::optional<std::string> AccelCheck::Fault() const {
  constexpr double kLongestJolt = 0.25;  // s
  if (2 * unusual_seconds_ > seconds_ + kLongestJolt) {
    return "the accelerometer mostly reads far more or less than gravity: its unit must be m/s^2, "
           "with gravity left in";
  }
  if (axes_.is_wrong) return DescribeWrongAxes(axes_);
  return std::nullopt;
}

void AccelCheck::ForgetTurns() {
  begin_.reset();
  turns_.clear();
  stretches_.clear();
}

// A camera that was turned or late makes sound axes look wrong, so what it showed is forgotten.
void AccelCheck::Assume(const Calibration& calibration) {
  const RigCamera& found = calibration.cameras[0];
  if (std::abs(calibration.time_offset - time_offset_) > kLagLimit ||
      !found.imu_from_camera.isApprox(camera_.imu_from_camera)) {
    comparison_ = AccelComparison(camera_.intrinsics);
    axes_ = {};
  }
  time_offset_ = calibration.time_offset;
  camera_ = found;
}

Nanoseconds AccelCheck::NeedsImuFrom(Nanoseconds time) const {
  return axes_.confirmed.all() ? time : time - kBiasMemory - ToNanoseconds(1);
}

}  // namespace marvio
