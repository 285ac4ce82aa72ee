#pragma once

#include <optional>

#include "marvio/factors/imu/preintegration.h"

namespace marvio {

// Finds the samples that cannot be taken at their word, from the samples alone: those that are
// clipped at the sensor's range, and those of a knock, which is too short and too hard to be
// measured whole. The estimator then leans on the images for that moment.
class ImuMonitor {
 public:
  // Stamps must rise.
  ImuDoubt Add(const ImuSample& sample);

 private:
  // A sensor's range is not given. It shows when an axis holds its highest or lowest reading
  // exactly.
  class Range {
   public:
    explicit Range(double smallest)
        : highest_(Eigen::Array3d::Constant(smallest)), lowest_(-highest_) {}

    // Squared noise densities for the `seconds` that lead up to this reading.
    Eigen::Array3d Add(const Eigen::Vector3d& reading, double seconds);

   private:
    Eigen::Array3d highest_;
    Eigen::Array3d lowest_;
    Eigen::Array3d last_ = Eigen::Array3d::Zero();
    Eigen::Array3d clipped_seconds_ = Eigen::Array3d::Zero();
  };

  double KnockOf(const Eigen::Vector3d& accel, double seconds);

  std::optional<Nanoseconds> last_stamp_;
  Range gyro_range_{0.5};  // rad/s; no sensor's is smaller
  Range accel_range_{14};  // m/s^2
  Eigen::Vector3d smooth_accel_ = Eigen::Vector3d::Zero();
  double usual_shake_ = 0;  // the mean squared distance from that, in (m/s^2)^2
  double knock_seconds_ = 0;
  double seconds_ = 0;  // for which both have been followed
};

}  // namespace marvio
