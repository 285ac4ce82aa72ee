#include "marvio/estimator/window/frame.h"

#include "marvio/estimator/window/block_kinds.h"

namespace marvio {
namespace {

// Biases take no part in the unobservable directions, so only the velocity has a first estimate.
constexpr int kFixedInMotion = 3;
// About half of a rolling shutter's readout, and as far as a time offset is usually wrong.
constexpr double kGyroReach = 0.015;  // s

// Least squares on steps that each hold their mean for a while.
class LineFit {
 public:
  // Adds steps outward from time zero, in the given direction of time.
  template <class Iterator>
  void Add(Iterator step, Iterator end, double direction) {
    for (double reach = 0; step != end && reach < kGyroReach; ++step) {
      const double seconds = ToSeconds(step->duration);
      const Eigen::Vector2d basis(1, direction * (reach + seconds / 2));
      normal_ += seconds * basis * basis.transpose();
      normal_(1, 1) += seconds * seconds * seconds / 12;
      sums_ += seconds * step->gyro * basis.transpose();
      reach += seconds;
    }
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

void Frame::FitGyro(std::span<const ImuStep> after) {
  LineFit fit;
  if (imu) fit.Add(imu->steps().rbegin(), imu->steps().rend(), -1);
  fit.Add(after.begin(), after.end(), 1);
  const Eigen::Matrix<double, 3, 2> line = fit.Line();
  gyro = line.col(0);
  timing.rates.angular_acceleration = line.col(1);
}

}  // namespace marvio
