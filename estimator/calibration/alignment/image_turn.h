#pragma once

#include <Eigen/Geometry>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "marvio/factors/imu_types.h"
#include "marvio/frontend/camera/camera.h"
#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/tracking/epipolar.h"

namespace marvio {

// Long enough for a turn to stand out from the noise, and short enough for tracks to last.
inline constexpr Nanoseconds kStretch = ToNanoseconds(0.19);

// The rotation R that brings vectors b closest to vectors a, given the sum of a * b^T.
Eigen::Matrix3d ClosestRotation(const Eigen::Matrix3d& correlation);

// How a camera turned between two frames, according to their images.
struct ImageTurn {
  Nanoseconds begin = 0;  // image stamps
  Nanoseconds end = 0;
  Eigen::Vector3d rate = Eigen::Vector3d::Zero();  // rad/s, in the camera's frame
};

// A feature at both ends of a stretch.
struct StretchTrack {
  TrackId id = 0;
  Eigen::Vector2f before;  // pixels
  Eigen::Vector2f after;
  BearingPair bearings;  // through the calibrated lens

  // If so, it may be on the vehicle itself, or in a frozen image.
  [[nodiscard]] bool Stays() const { return (after - before).norm() < 1; }
};

// What the images show of the time between two frames.
struct Stretch {
  Nanoseconds begin = 0;  // image stamps
  Nanoseconds end = 0;
  std::vector<StretchTrack> tracks;  // sorted by id
  // A unit vector along the line of travel, either way, in the camera's axes at the end.
  Eigen::Vector3d travel = Eigen::Vector3d::UnitZ();
  std::optional<ImageTurn> turn;  // empty if no motion fits most of the tracks
  bool mostly_stays = false;      // most tracks stayed in the image, though a turn was expected
};

// Measures turns from the epipolar constraint, so that travel is not taken for turning.
class TurnMeter {
 public:
  explicit TurnMeter(const CameraIntrinsics& intrinsics) : camera_(MakeCamera(intrinsics)) {}

  // Observations are sorted by track. Only those of camera 0 count.
  void Begin(Nanoseconds stamp, std::span<const FeatureObservation> observations);

  // Empty if too few tracks have lasted since Begin(). A flat scene allows two answers;
  // `expected_rate` chooses between those and nothing else. With a `likely_travel`, the motion
  // nearest to the two is taken without a search if it fits well.
  [[nodiscard]] std::optional<Stretch> End(
      Nanoseconds stamp, std::span<const FeatureObservation> observations,
      const Eigen::Vector3d& expected_rate,
      const std::optional<Eigen::Vector3d>& likely_travel) const;

 private:
  std::unique_ptr<Camera> camera_;
  Nanoseconds begin_ = 0;
  std::vector<FeatureObservation> first_;
};

}  // namespace marvio
