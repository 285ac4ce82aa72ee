#pragma once

#include <Eigen/Geometry>
#include <array>
#include <optional>

#include "marvio/factors/geometry/state_blocks.h"

// Where a camera was when it took an image, as a function of a frame's pose and the calibration.

namespace marvio {

// The parameter blocks that calibrate one camera, in the order in which factors take them.
enum CameraBlock : std::uint8_t {
  kCameraExtrinsics,   // imu_from_camera, as a pose
  kCameraTimeOffset,   // s; IMU time = image stamp + offset + drift * age - share * jitter
  kCameraClockDrift,   // s/s
  kCameraJitterShare,  // how much of FrameTiming::jitter is an error of the stamp
  kCameraReadout,      // s from the first row of a rolling shutter to the last
  kCameraIntrinsics,   // whatever the lens takes
  kCameraBlockCount,
};
using CameraParameters = std::array<const double*, kCameraBlockCount>;

inline constexpr int kLensSize = 8;
// The first four blocks place the camera, and the other two form the image.
inline constexpr int kMountTangentSize = kPoseTangentSize + 3;
inline constexpr int kImagingSize = 1 + kLensSize;

// How fast a rig moves, along its own axes. Factors take these rates as constants.
struct BodyRates {
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  Eigen::Vector3d angular_velocity = Eigen::Vector3d::Zero();
  Eigen::Vector3d angular_acceleration = Eigen::Vector3d::Zero();

  // The IMU's rates as a camera at the pose `imu_from_camera` feels them.
  [[nodiscard]] BodyRates AtCamera(const double* imu_from_camera) const;
};

// A frame's state stands at the image's stamp plus the time offset as it was then estimated. If the
// estimate changes, the exposure is reached by moving on at the IMU's rates (Qin and Shen, "Online
// Temporal Calibration for Monocular Visual-Inertial Systems", IROS 2018).
struct FrameTiming {
  double time_offset = 0;  // s, drift and jitter included
  double age = 0;          // s since the moment at which the drift counts for nothing
  BodyRates rates;
  double jitter = 0;  // s by which the stamp is later than the camera's rhythm has it
  // What a steady turn at `rates` misses of the real one, from the state's time to the exposure's.
  Eigen::Vector3d bend = Eigen::Vector3d::Zero();
  // For a frame from before a step of the clock: the seconds from its state to its exposure, which
  // the time offset no longer moves.
  std::optional<double> held_lateness{};
};

// The camera's pose at the exposure of the image's middle row.
struct CameraPose {
  CameraPose(const double* world_from_imu, const CameraParameters& camera,
             const FrameTiming& timing);

  Eigen::Vector3d position;
  Eigen::Matrix3d camera_from_world;
  // The Jacobian of the camera's position and rotation, both perturbed in the world's axes. Its
  // columns are the frame's pose, the extrinsics, the time offset, the drift and the jitter's
  // share.
  Eigen::Matrix<double, 6, kPoseTangentSize + kMountTangentSize> jacobian;
};

}  // namespace marvio
