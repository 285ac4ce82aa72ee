#pragma once

#include <optional>
#include <string>
#include <vector>

#include "marvio/estimator/calibration/alignment/accel_axes.h"
#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/input/imu_buffer.h"

namespace marvio {

// Withholds `tracking` while the accelerometer seems to have another unit, or other axes than the
// gyroscope. The window cannot tell: it bends its noise, calibration and clock until anything fits,
// and is then sure of a wrong pose. So this takes nothing from the window. Once the motion has
// confirmed all three axes, it costs next to nothing.
class AccelCheck {
 public:
  AccelCheck(const Calibration& given, double gravity);

  // For each frame, with the IMU's steps since the one before.
  void AddSteps(std::span<const ImuStep> steps);

  // Then with its features, unless the rig is at rest or the camera's rotation or clock is in
  // doubt. `time` is the frame's on the IMU's clock, and `imu` reaches from NeedsImuFrom() to
  // there.
  void AddFeatures(Nanoseconds image_stamp, std::span<const FeatureObservation> features,
                   const ImuBuffer& imu, Nanoseconds time);

  // Marks the pose as provisional if need be, and warns once of a fault that is beyond doubt.
  void Qualify(FrameResult& result);

  // For a break in either stream, across which nothing can be compared.
  void ForgetTurns();

  // For a time offset or a rotation that has been found.
  void Assume(const Calibration& calibration);

  [[nodiscard]] Nanoseconds NeedsImuFrom(Nanoseconds time) const;

 private:
  void EndStretch(Nanoseconds image_stamp, std::span<const FeatureObservation> features);
  void Compare(const ImuBuffer& imu, Nanoseconds time);
  [[nodiscard]] std::optional<std::string> Fault() const;

  RigCamera camera_;
  double time_offset_;
  ImuIntrinsics intrinsics_;
  double gravity_;

  double seconds_ = 0;
  double unusual_seconds_ = 0;  // in which it read far more or less than gravity

  TurnMeter meter_;
  std::optional<Nanoseconds> begin_;                     // of the stretch
  Eigen::Vector3d gyro_turn_ = Eigen::Vector3d::Zero();  // since then, roughly
  std::vector<ImageTurn> turns_;                         // which give the gyroscope's bias
  std::vector<Stretch> stretches_;                       // that are yet to be compared
  AccelComparison comparison_;
  AccelAxes axes_;
  bool has_warned_ = false;
};

}  // namespace marvio
