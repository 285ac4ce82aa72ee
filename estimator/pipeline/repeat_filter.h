#pragma once

#include <array>
#include <optional>

#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/input/input_queue.h"
#include "marvio/estimator/input/repeat_detector.h"

namespace marvio {

// Takes repeated images, or repeated observations, out of a frame. A repeat shows the past, so it
// counts as missing. The exception is a rig that was still when its video froze and has been since,
// as far as the IMU can tell: then the past is the present.
class RepeatFilter {
 public:
  explicit RepeatFilter(const Calibration& calibration) : noise_(calibration.imu_noise) {}

  // `steps` lead from the frame before to this one. Adds a warning at a camera's first repeat that
  // is taken out. Returns whether that has left nothing of the frame.
  bool Apply(QueuedFrame& frame, std::span<const ImuStep> steps,
             std::vector<std::string>& warnings);

  // What became of that frame.
  void Review(const FrameResult& result);

 private:
  using PerCamera = std::array<bool, kMaxCameras>;

  // Follows the IMU's readings from a time of rest on. Only changes count, so biases do not.
  struct Stillness {
    void Add(const ImuStep& step);

    double seconds = 0;
    Eigen::Vector3d mean_gyro = Eigen::Vector3d::Zero();
    Eigen::Vector3d mean_accel = Eigen::Vector3d::Zero();
    Eigen::Vector3d turn = Eigen::Vector3d::Zero();  // lately, beyond what the means give
    Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  };

  bool StaysStill(std::span<const ImuStep> steps);
  [[nodiscard]] bool WasMoving() const;

  ImuNoise noise_;
  std::array<RepeatDetector, kMaxCameras> detectors_;
  PerCamera stale_{};  // the camera's last frame is known to be out of date
  PerCamera has_warned_{};
  std::optional<Stillness> stillness_;  // while the video is frozen

  // Of the last two frames that were not frozen, the newer first.
  std::array<std::vector<FeatureObservation>, 2> features_;
  std::optional<NavState> state_;
  bool at_rest_ = false;
};

}  // namespace marvio
