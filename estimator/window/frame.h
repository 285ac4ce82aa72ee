#pragma once

#include <memory>
#include <vector>

#include "marvio/factors/imu/preintegration.h"
#include "marvio/factors/vision/camera_pose.h"
#include "marvio/marginalization/block.h"

namespace marvio {

using FrameId = std::int64_t;

// The rig's state when one set of images was taken.
struct Frame {
  Frame(FrameId frame_id, const NavState& state);

  [[nodiscard]] NavState State() const { return UnpackState(pose.data(), motion.data(), stamp); }
  // The state at which its Jacobians are taken.
  [[nodiscard]] NavState FirstEstimate() const {
    return UnpackState(pose.LinearizationPoint().data(), motion.LinearizationPoint().data(), stamp);
  }
  void SetState(const NavState& state);

  // Fits a line to the gyroscope's readings around the exposure, which is `lateness` seconds after
  // the stamp. That is steadier than one sample. `after` is what has come since the stamp, if
  // anything.
  void FitGyro(std::span<const ImuStep> after, double lateness);

  FrameId id;
  Nanoseconds stamp;  // on the IMU's clock
  Nanoseconds image_stamp = 0;
  bool keyframe = false;
  int observations = 0;  // how many it brought into the window
  int ended_tracks = 0;  // that began in it, and whose landmarks have left before it
  bool at_rest = false;  // since the frame before
  Block pose;
  Block motion;
  FrameTiming timing;
  Eigen::Vector3d gyro = Eigen::Vector3d::Zero();  // the reading at the exposure
  double fitted_lateness = 0;                      // at which that was taken to be
  // The motion since the frame before; null in the oldest frame.
  std::shared_ptr<const Preintegration> imu;
  std::vector<Nanoseconds> passed;  // the stamps of frames that were dropped from that interval
};

}  // namespace marvio
