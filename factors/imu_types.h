#pragma once

#include <Eigen/Geometry>
#include <cstdint>

// The structs below would not be laid out as in the library; see frontend/eigen_layout.h.
#if EIGEN_MAX_STATIC_ALIGN_BYTES != 16 || defined(EIGEN_DEFAULT_TO_ROW_MAJOR)
#error \
    "marvio needs Eigen's types column-major and aligned to 16 bytes: link the CMake target marvio::marvio or compile with -DEIGEN_MAX_ALIGN_BYTES=16, and define no EIGEN_DONT_* macro"
#endif

namespace marvio {

using Nanoseconds = std::int64_t;

constexpr double ToSeconds(Nanoseconds span) { return 1e-9 * static_cast<double>(span); }

constexpr Nanoseconds ToNanoseconds(double seconds) {
  return static_cast<Nanoseconds>(1e9 * seconds + (seconds < 0 ? -0.5 : 0.5));
}

struct ImuSample {
  Nanoseconds stamp = 0;
  Eigen::Vector3d gyro = Eigen::Vector3d::Zero();   // rad/s
  Eigen::Vector3d accel = Eigen::Vector3d::Zero();  // specific force, m/s^2
};

// Continuous-time densities, as Kalibr gives them. The defaults are EuRoC's ADIS16448.
struct ImuNoise {
  double gyro_density = 1.6968e-4;      // rad/s/sqrt(Hz)
  double accel_density = 2.0e-3;        // m/s^2/sqrt(Hz)
  double gyro_random_walk = 1.9393e-5;  // rad/s^2/sqrt(Hz)
  double accel_random_walk = 3.0e-3;    // m/s^3/sqrt(Hz)

  bool operator==(const ImuNoise&) const = default;
};

// An IMU's errors of scale and alignment, as what undoes them:
//
//   true acceleration = accel * (reading - bias)
//   true rate         = gyro * (reading - gyro_by_accel * true acceleration - bias)
struct ImuIntrinsics {
  // What the gyroscope reads because of that reading of the accelerometer. The accelerometer's bias
  // goes in too, and so becomes a part of the gyroscope's.
  [[nodiscard]] Eigen::Vector3d GyroOffsetBy(const Eigen::Vector3d& reading) const {
    return gyro_by_accel * (accel * reading);
  }

  Eigen::Matrix3d gyro = Eigen::Matrix3d::Identity();
  Eigen::Matrix3d accel = Eigen::Matrix3d::Identity();
  Eigen::Matrix3d gyro_by_accel = Eigen::Matrix3d::Zero();  // rad/s for each m/s^2
};

// The state of the IMU frame in a world whose z points up.
struct NavState {
  Nanoseconds stamp = 0;  // on the IMU's clock
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  Eigen::Quaterniond world_from_imu = Eigen::Quaterniond::Identity();
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();  // in the world frame
  Eigen::Vector3d gyro_bias = Eigen::Vector3d::Zero();
  Eigen::Vector3d accel_bias = Eigen::Vector3d::Zero();
};

// The one tangent order of a state. Rotations are perturbed on the left, in the world frame:
// true world_from_imu = Exp(error) * estimate. All other errors are added.
inline constexpr int kPosition = 0;
inline constexpr int kRotation = 3;
inline constexpr int kVelocity = 6;
inline constexpr int kGyroBias = 9;
inline constexpr int kAccelBias = 12;
inline constexpr int kStateSize = 15;

using StateMatrix = Eigen::Matrix<double, kStateSize, kStateSize>;

}  // namespace marvio
