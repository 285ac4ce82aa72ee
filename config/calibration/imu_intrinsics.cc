// An IMU's errors of scale and alignment, in the keys of Kalibr, of OpenVINS and of marvio.

#include <fmt/core.h>

#include "marvio/config/calibration/calibration_formats.h"

namespace marvio {
namespace {

constexpr double kMaxGyroByAccel = 0.1;  // rad/s for each m/s^2; real sensors have under 0.01

// Each of these reads an absent key as no error.

Eigen::Matrix3d ReadAxes(const YamlNode* node) {
  if (node == nullptr) return Eigen::Matrix3d::Identity();
  Eigen::Matrix3d axes = ReadMatrix(*node, 3, 3);
  CheckSensorAxes(axes, PlaceOf(*node), "the identity");
  return axes;
}

Eigen::Matrix3d ReadSensorFromImu(const YamlNode* node) {
  return node != nullptr ? ReadRotation(*node) : Eigen::Matrix3d::Identity();
}

Eigen::Matrix3d ReadGyroByAccel(const YamlNode* node) {
  if (node == nullptr) return Eigen::Matrix3d::Zero();
  Eigen::Matrix3d sensitivity = ReadMatrix(*node, 3, 3);
  if (sensitivity.cwiseAbs().maxCoeff() > kMaxGyroByAccel) {
    node->Fail(
        fmt::format("over the limit of {} rad/s for each m/s^2; a gyroscope that feels no "
                    "acceleration has zeros here",
                    kMaxGyroByAccel));
  }
  return sensitivity;
}

// These are the members of ImuIntrinsics, which thus read back without an inversion's rounding.
ImuIntrinsics ReadOwnIntrinsics(const YamlNode& imu) {
  return {ReadAxes(imu.Find("gyroscope_correction")),
          ReadAxes(imu.Find("accelerometer_correction")),
          ReadGyroByAccel(imu.Find("gyroscope_by_acceleration"))};
}

// For a true rate w and acceleration a, the sensors read
//   Tw R_IMUtoGYRO w + Tg a   and   Ta R_IMUtoACC a.
ImuIntrinsics ReadOpenVinsIntrinsics(const YamlNode& imu) {
  return {(ReadAxes(imu.Find("Tw")) * ReadSensorFromImu(imu.Find("R_IMUtoGYRO"))).inverse(),
          (ReadAxes(imu.Find("Ta")) * ReadSensorFromImu(imu.Find("R_IMUtoACC"))).inverse(),
          ReadGyroByAccel(imu.Find("Tg"))};
}

// Here they read
//   M C_gyro_i w + A C_gyro_i a   and   M a.
ImuIntrinsics ReadKalibrIntrinsics(const YamlNode& imu, std::vector<std::string>& notes) {
  ImuIntrinsics intrinsics;
  if (const YamlNode* gyro = imu.Find("gyroscopes")) {
    const Eigen::Matrix3d gyro_from_imu = ReadSensorFromImu(gyro->Find("C_gyro_i"));
    intrinsics.gyro = (ReadAxes(&gyro->At("M")) * gyro_from_imu).inverse();
    intrinsics.gyro_by_accel = ReadGyroByAccel(gyro->Find("A")) * gyro_from_imu;
  }
  if (const YamlNode* accel = imu.Find("accelerometers")) {
    intrinsics.accel = ReadAxes(&accel->At("M")).inverse();
    if (const YamlNode* lever = accel->Find("ry_i")) {
      notes.push_back(lever->Message("not applied; the three axes are taken to be at one point"));
    }
  }
  return intrinsics;
}

double Distance(const ImuIntrinsics& a, const ImuIntrinsics& b) {
  return (a.gyro - b.gyro).norm() + (a.accel - b.accel).norm() +
         (a.gyro_by_accel - b.gyro_by_accel).norm();
}

}  // namespace

ImuIntrinsics ReadImuIntrinsics(const YamlNode& imu, std::vector<std::string>& notes) {
  // A file that was made from another program's may have kept that one's keys.
  std::vector<std::pair<const char*, ImuIntrinsics>> given = {
      {"marvio", ReadOwnIntrinsics(imu)},
      {"OpenVINS", ReadOpenVinsIntrinsics(imu)},
      {"Kalibr", ReadKalibrIntrinsics(imu, notes)}};
  std::erase_if(given, [](const auto& each) { return Distance(each.second, {}) == 0; });
  if (given.empty()) return {};
  const auto& [used_keys, used] = given.front();
  for (const auto& [keys, other] : given) {
    if (Distance(used, other) < 1e-3) continue;
    notes.push_back(imu.Message(
        fmt::format("the IMU's intrinsics in {}'s keys differ from those in {}'s, which are used",
                    keys, used_keys)));
  }
  return used;
}

std::string FormatImuIntrinsics(const ImuIntrinsics& intrinsics, const std::string& indent) {
  if (Distance(intrinsics, {}) == 0) return "";
  return FormatMatrix("gyroscope_correction", intrinsics.gyro, indent) +
         FormatMatrix("accelerometer_correction", intrinsics.accel, indent) +
         FormatMatrix("gyroscope_by_acceleration", intrinsics.gyro_by_accel, indent);
}

}  // namespace marvio
