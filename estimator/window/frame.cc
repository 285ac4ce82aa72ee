#include "marvio/estimator/window/frame.h"

#include "marvio/estimator/window/block_kinds.h"

namespace marvio {
namespace {

// Biases take no part in the unobservable directions, so only the velocity has a first estimate.
constexpr int kFixedInMotion = 3;
// About half of a rolling shutter's readout, and as far as a time offset is usually wrong.
constexpr double kGyroReach = 0.015;  // s

constexpr double kRounding = 1e-9;  // s

// Least squares on steps that each hold their mean for a while.
class LineFit {
 public:
  // A step from `begin` to `end`, in seconds.
  void Add(const Eigen::Vector3d& value, double begin, double end) {
    const double seconds = end - begin;
    const Eigen::Vector2d basis(1, begin + seconds / 2);
    normal_ += seconds * basis * basis.transpose();
    normal_(1, 1) += seconds * seconds * seconds / 12;
    sums_ += seconds * value * basis.transpose();
  }

  // The value at time zero and the slope, as columns.
  [[nodiscard]] Eigen::Matrix<double, 3, 2> Line() const {
    return normal_(0, 0) > 0 ? (sums_ * normal_.inverse()).eval() : sums_;
  }

 private:
  Eigen::Matrix2d normal_ = Eigen::Matrix2d::Zero();
  Eigen::Matrix<double, 3, 2> sums_ = Eigen::Matrix<double, 3, 2>::Zero();
};

}  // namespace

Frame::Frame(FrameId frame_id, const NavState& state)
    : id(frame_id),
      stamp(state.stamp),
      pose({kPoseBlock, id}, PackPose(state.position, state.world_from_imu), kPoseSize,
           ThePoseManifold()),
      motion({kMotionBlock, id}, PackMotion(state), kFixedInMotion) {}

void Frame::SetState(const NavState& state) {
  std::copy_n(PackPose(state.position, state.world_from_imu).begin(), kPoseSize, pose.data());
  std::copy_n(PackMotion(state).begin(), kMotionSize, motion.data());
}

void Frame::FitGyro(std::span<const ImuStep> after, double lateness) {
  const std::span<const ImuStep> before = imu ? imu->steps() : std::span<const ImuStep>();
  double begin = imu ? -imu->seconds() : 0;
  Nanoseconds ahead = 0;
  for (const ImuStep& step : after) ahead += step.duration;
  const double at = std::clamp(lateness, begin, ToSeconds(ahead));

  LineFit fit;
  Eigen::Vector3d turn = Eigen::Vector3d::Zero();  // from the stamp to there
  for (const std::span<const ImuStep> steps : {before, after}) {
    for (const ImuStep& step : steps) {
      const double end = begin + ToSeconds(step.duration);
      if (std::max(begin - at, at - end) < kGyroReach - kRounding) {
        fit.Add(step.gyro, begin - at, end - at);
      }
      turn += step.gyro * (std::clamp(at, begin, end) - std::clamp(0.0, begin, end));
      begin = end;
    }
  }
  const Eigen::Matrix<double, 3, 2> line = fit.Line();
  gyro = line.col(0);
  fitted_lateness = lateness;
  timing.rates.angular_acceleration = line.col(1);
  timing.bend = turn - gyro * at;
}

}  // namespace marvio
