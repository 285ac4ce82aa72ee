#include "marvio/estimator/calibration/alignment/accel_leg.h"

#include <algorithm>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {

bool AccelLeg::Extend(const Stretch& stretch, const ImageTravel& travel,
                      const GyroAlignment& gyro) {
  if (count_ > 0) {
    const std::optional<double> ratio = TravelRatio(last_travel_, travel);
    if (IsFull() || stretch.begin != end_ || !ratio) return false;
    length_ *= *ratio;
  }
  const double seconds = ToSeconds(stretch.end - stretch.begin);
  const Eigen::Isometry3d& imu_from_camera = gyro.imu_from_camera();
  auto rows = velocities_.middleRows<3>(3 * count_);
  const Eigen::Vector3d arm = attitude_ * imu_from_camera.translation();
  rows.leftCols<9>() = Integrate(gyro.Steps(stretch)) / seconds;
  rows.col(kArm) = (attitude_ * imu_from_camera.translation() - arm) / seconds;
  rows.col(kImages) = attitude_ * (imu_from_camera.linear() * travel.direction) * length_ / seconds;
  times_[count_++] = elapsed_ + seconds / 2;
  elapsed_ += seconds;
  end_ = stretch.end;
  last_travel_ = travel;
  return true;
}

Eigen::ArrayXd AccelLeg::Misfits(std::span<const Eigen::Matrix3i> corrections) const {
  const Velocities left = WithoutStraightLine();
  const Eigen::Matrix<double, kColumns, kColumns> products = left.transpose().lazyProduct(left);
  Eigen::ArrayXd misfits(corrections.size());
  for (int i = 0; i < misfits.size(); ++i) {
    Eigen::Matrix<double, kColumns, 1> felt;
    felt << corrections[i].cast<double>().reshaped(), 1, 0;
    const double shared = std::max(products.col(kImages).dot(felt), 0.0);
    const double sizes = felt.dot(products * felt) * products(kImages, kImages);
    misfits[i] = 1 - shared * shared / (sizes + 1e-30);
  }
  return misfits;
}

// Moves the attitude and the velocity on, and returns the way travelled.
AccelLeg::ByEntry AccelLeg::Integrate(std::span<const ImuStep> steps) {
  ByEntry way = ByEntry::Zero();
  for (const ImuStep& step : steps) {
    const double seconds = ToSeconds(step.duration);
    const Eigen::Quaterniond half_turn = Exp(seconds / 2 * step.gyro);
    const Eigen::Matrix3d midway = (attitude_ * half_turn).toRotationMatrix();
    ByEntry gain;
    gain << midway * step.accel.x(), midway * step.accel.y(), midway * step.accel.z();
    way += seconds * (velocity_ + seconds / 2 * gain);
    velocity_ += seconds * gain;
    attitude_ = attitude_ * half_turn * half_turn;
  }
  return way;
}

AccelLeg::Velocities AccelLeg::WithoutStraightLine() const {
  Velocities left = velocities_;
  for (const Times& shape : {Times(Times::Ones()), Times(times_.array() - times_.mean())}) {
    Eigen::Matrix<double, 3, kColumns> amount = decltype(amount)::Zero();
    for (int i = 0; i < kStretches; ++i) amount += shape[i] * left.middleRows<3>(3 * i);
    amount /= shape.squaredNorm();
    for (int i = 0; i < kStretches; ++i) left.middleRows<3>(3 * i) -= shape[i] * amount;
  }
  return left;
}

}  // namespace marvio
