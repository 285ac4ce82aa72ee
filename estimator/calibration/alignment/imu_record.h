#pragma once

#include <span>
#include <vector>

#include "marvio/factors/imu/preintegration.h"

namespace marvio {

// Recorded IMU samples, read between image stamps. Each `lag` is a time offset in seconds beyond
// the calibrated one.
class ImuRecord {
 public:
  // `samples` is not empty, and must outlive this. IMU time = image stamp + `time_offset`.
  // Readings are corrected by `intrinsics`.
  ImuRecord(std::span<const ImuSample> samples, double time_offset, ImuIntrinsics intrinsics = {});

  // The gyroscope's mean reading. Beyond the record, the nearest sample stands in.
  [[nodiscard]] Eigen::Vector3d MeanRate(Nanoseconds begin, Nanoseconds end, double lag) const;

  [[nodiscard]] bool Covers(Nanoseconds begin, Nanoseconds end, double lag) const;

  // Whether samples are missing in that time for so long that no straight line stands in for them.
  [[nodiscard]] bool HasGap(Nanoseconds begin, Nanoseconds end) const;

  // Empty unless the record covers all of that time.
  [[nodiscard]] std::vector<ImuStep> Steps(Nanoseconds begin, Nanoseconds end, double lag) const;

 private:
  // The index of the first sample from `stamp` on, or of the last.
  [[nodiscard]] std::size_t FirstFrom(Nanoseconds stamp) const;
  [[nodiscard]] ImuSample Corrected(std::size_t index) const;
  [[nodiscard]] Eigen::Vector3d IntegralAt(Nanoseconds stamp) const;

  std::span<const ImuSample> samples_;
  std::vector<Eigen::Vector3d> integral_;  // of the rate, up to each sample
  double time_offset_;
  ImuIntrinsics intrinsics_;
};

}  // namespace marvio
