// EuRoC's sensor.yaml files. Each gives T_BS, body_from_sensor.

#include <fmt/core.h>

#include "marvio/config/calibration/calibration_formats.h"

namespace marvio {
namespace {

std::string FormatAslSensor(const char* type, const Eigen::Isometry3d& body_from_sensor,
                            double rate) {
  const Eigen::Matrix<double, 4, 4, Eigen::RowMajor> rows = body_from_sensor.matrix();
  return fmt::format("sensor_type: {}\nT_BS:\n  cols: 4\n  rows: 4\n  data: {}\nrate_hz: {}\n",
                     type, FormatList({rows.data(), rows.data() + rows.size()}), rate);
}

}  // namespace

bool IsAslFile(const YamlNode& root) {
  return root.Find("T_BS") != nullptr || root.Find("sensor_type") != nullptr;
}

CalibrationParts ReadAslFiles(const std::vector<YamlNode>& files) {
  CalibrationParts parts;
  Eigen::Isometry3d imu_from_body = Eigen::Isometry3d::Identity();
  for (const YamlNode& file : files) {
    parts.notes.insert(parts.notes.end(), file.notes.begin(), file.notes.end());
    if (file.Find("camera_model") != nullptr || file.Find("intrinsics") != nullptr) {
      if (parts.cameras.empty()) parts.camera_file = *file.file;
      parts.cameras.push_back(ReadLens(file, "distortion_coefficients"));
      parts.cameras.back().camera.imu_from_camera = ReadTransform(file.At("T_BS"));
      ReadShutter(file, parts);
    } else {
      if (parts.imu_noise) file.Fail("a second IMU; marvio uses one");
      parts.imu_noise = ReadNoiseDensities(file);
      parts.imu_intrinsics = ReadImuIntrinsics(file, parts.notes);
      parts.imu_topic = ReadTopic(file, "rostopic");
      if (const YamlNode* pose = file.Find("T_BS")) imu_from_body = ReadTransform(*pose).inverse();
    }
  }
  for (CalibratedCamera& each : parts.cameras) {
    each.camera.imu_from_camera = imu_from_body * each.camera.imu_from_camera;
  }
  return parts;
}

std::string FormatAslCamera(const RigCamera& camera, double rate) {
  return FormatAslSensor("camera", camera.imu_from_camera, rate) +
         FormatLens(camera.intrinsics, "", "distortion_coefficients");
}

std::string FormatAslImu(const ImuNoise& noise, double rate) {
  return FormatAslSensor("imu", Eigen::Isometry3d::Identity(), rate) +
         FormatNoiseDensities(noise, "");
}

}  // namespace marvio
