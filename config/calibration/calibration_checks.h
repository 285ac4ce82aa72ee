#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <string_view>

#include "marvio/config/yaml/yaml_node.h"
#include "marvio/frontend/camera/camera.h"

// What a calibration's values must meet, whether they come from a file or from a message.

namespace marvio {

// Where the user gave a value.
struct InputPlace {
  std::string name;  // as it leads a message, such as "rig.yaml:7: T_cam_imu: "

  [[nodiscard]] std::string Message(std::string_view text) const;
  [[noreturn]] void Fail(std::string_view cause) const;  // throws InputError
};

InputPlace PlaceOf(const YamlNode& node);

// What the user is told of a rig whose first camera is put at the identity for want of a pose.
inline constexpr const char* kUnknownPoseNote =
    "the camera's pose on the IMU is not given, so it is found while running; turn the rig about "
    "two axes at the start";
inline constexpr const char* kThirdCameraNote = "not used; marvio takes the first two cameras";
inline constexpr const char* kNoImuFault = "running without an IMU is not supported";

bool AreAllZero(std::span<const double> numbers);

// Mends the rounding of a printed rotation, and refuses anything further from one.
Eigen::Matrix3d MendRotation(Eigen::Matrix3d matrix, const InputPlace& place);

// Refuses a translation that is too long for a rig.
Eigen::Vector3d CheckedTranslation(const Eigen::Vector3d& translation, const InputPlace& place);

// Refuses a matrix of scale and alignment that no gyroscope or accelerometer has. `flawless` is
// what the format holds for a sensor without errors.
void CheckSensorAxes(const Eigen::Matrix3d& axes, const InputPlace& place,
                     std::string_view flawless);

// Gives `lens` the distortion that Kalibr, EuRoC, ROS or OKVIS calls `name`. A pinhole may become
// another model by it. Zeros may follow the coefficients that the model has.
void SetDistortion(std::string_view name, std::span<const double> coefficients,
                   const InputPlace& name_place, const InputPlace& coefficients_place,
                   CameraIntrinsics& lens);

// Refuses intrinsics that describe no camera.
void CheckIntrinsics(const CameraIntrinsics& intrinsics, const InputPlace& place);

}  // namespace marvio
