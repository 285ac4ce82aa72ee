#pragma once

#include <span>

#include "marvio/estimator/calibration/alignment/gyro_alignment.h"
#include "marvio/estimator/calibration/alignment/image_travel.h"

namespace marvio {

// Stretches in a row, about two seconds in all, with the camera's mean velocity over each.
//
// The tracks give that velocity up to a scale, and the IMU gives it up to its start and gravity.
// Taking a straight line in time out of both removes those two. What is left must be in
// proportion, with a positive factor.
class AccelLeg {
 public:
  static constexpr int kStretches = 9;

  // Returns false if the stretch cannot continue the leg.
  bool Extend(const Stretch& stretch, const ImageTravel& travel, const GyroAlignment& gyro);

  [[nodiscard]] bool IsFull() const { return count_ == kStretches; }

  // Of a full leg. For each matrix that might correct the accelerometer's readings: the share of
  // the images' part that the IMU's then leaves unexplained.
  [[nodiscard]] Eigen::ArrayXd Misfits(std::span<const Eigen::Matrix3i> corrections) const;

 private:
  // The IMU's velocity is linear in the nine entries of the matrix that corrects its readings, so
  // each has a column. The camera's swing about the IMU and the images' velocity follow.
  static constexpr int kArm = 9;
  static constexpr int kImages = 10;
  static constexpr int kColumns = 11;
  using Velocities = Eigen::Matrix<double, 3 * kStretches, kColumns>;
  using ByEntry = Eigen::Matrix<double, 3, 9>;
  using Times = Eigen::Matrix<double, kStretches, 1>;

  ByEntry Integrate(std::span<const ImuStep> steps);
  [[nodiscard]] Velocities WithoutStraightLine() const;

  int count_ = 0;
  Velocities velocities_ = Velocities::Zero();  // in the IMU's axes at the start
  Times times_ = Times::Zero();                 // of the stretches' middles
  double elapsed_ = 0;
  Nanoseconds end_ = 0;
  Eigen::Quaterniond attitude_ = Eigen::Quaterniond::Identity();
  ByEntry velocity_ = ByEntry::Zero();
  ImageTravel last_travel_;
  double length_ = 1;  // of the last stretch's travel, over the first's
};

}  // namespace marvio
