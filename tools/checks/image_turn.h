#pragma once

#include <Eigen/Geometry>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "marvio/factors/imu_types.h"
#include "marvio/frontend/camera/camera.h"
#include "marvio/frontend/feature_observation.h"

namespace marvio {

// The rotation R that brings vectors b closest to vectors a, given the sum of a * b^T.
Eigen::Matrix3d ClosestRotation(const Eigen::Matrix3d& correlation);

// How a camera turned between two frames, according to their images.
struct ImageTurn {
  Nanoseconds begin = 0;  // image stamps
  Nanoseconds end = 0;
  Eigen::Vector3d rate = Eigen::Vector3d::Zero();  // rad/s, in the camera's frame
};

// Measures turns from the epipolar constraint, so that travel is not taken for turning.
class TurnMeter {
 public:
  explicit TurnMeter(const CameraIntrinsics& intrinsics) : camera_(MakeCamera(intrinsics)) {}

  // Observations are sorted by track. Only those of camera 0 count.
  void Begin(Nanoseconds stamp, std::span<const FeatureObservation> observations);

  // Empty if too few tracks have lasted since Begin(). A flat scene allows two answers;
  // `expected_rate` chooses between those and nothing else.
  [[nodiscard]] std::optional<ImageTurn> End(Nanoseconds stamp,
                                             std::span<const FeatureObservation> observations,
                                             const Eigen::Vector3d& expected_rate) const;

 private:
  std::unique_ptr<Camera> camera_;
  Nanoseconds begin_ = 0;
  std::vector<FeatureObservation> first_;
};

}  // namespace marvio
