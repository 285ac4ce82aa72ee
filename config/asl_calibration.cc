// EuRoC's sensor.yaml files. Each gives T_BS, body_from_sensor.

#include "marvio/config/calibration_formats.h"

namespace marvio {

bool IsAslFile(const YamlNode& root) {
  return root.Find("T_BS") != nullptr || root.Find("sensor_type") != nullptr;
}

CalibrationParts ReadAslFiles(const std::vector<YamlNode>& files) {
  CalibrationParts parts;
  Eigen::Isometry3d imu_from_body = Eigen::Isometry3d::Identity();
  for (const YamlNode& file : files) {
    const YamlNode* type = file.Find("sensor_type");
    if (type != nullptr ? type->Text() == "camera" : file.Find("intrinsics") != nullptr) {
      parts.cameras.push_back(ReadLens(file, "distortion_coefficients"));
      parts.cameras.back().camera.imu_from_camera = ReadTransform(file.At("T_BS"));
    } else {
      if (parts.imu_noise) file.Fail("a second IMU; marvio uses one");
      parts.imu_noise = ReadNoiseDensities(file);
      if (const YamlNode* pose = file.Find("T_BS")) imu_from_body = ReadTransform(*pose).inverse();
    }
  }
  for (CalibratedCamera& each : parts.cameras) {
    each.camera.imu_from_camera = imu_from_body * each.camera.imu_from_camera;
  }
  return parts;
}

}  // namespace marvio
