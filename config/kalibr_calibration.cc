// Kalibr's camchain and IMU files, and OpenVINS's variant of them. T_a_b is a_from_b, and
// timeshift_cam_imu has marvio's sign: t_imu = t_cam + shift.

#include <fmt/core.h>

#include <cmath>

#include "marvio/config/calibration_formats.h"

namespace marvio {
namespace {

bool AreClose(const Eigen::Isometry3d& a, const Eigen::Isometry3d& b) {
  return (a.matrix() - b.matrix()).norm() < 1e-3;
}

std::optional<Eigen::Isometry3d> ReadImuFromCamera(const YamlNode& camera) {
  const YamlNode* forward = camera.Find("T_imu_cam");
  const YamlNode* backward = camera.Find("T_cam_imu");
  if (forward == nullptr && backward == nullptr) return std::nullopt;
  if (forward == nullptr) return ReadTransform(*backward).inverse();
  if (backward != nullptr &&
      !AreClose(ReadTransform(*forward), ReadTransform(*backward).inverse())) {
    backward->Fail("not the inverse of T_imu_cam; remove the wrong one");
  }
  return ReadTransform(*forward);
}

void ReadChainCamera(const YamlNode& node, CalibrationParts& parts) {
  CalibratedCamera next = ReadLens(node, "distortion_coeffs");
  const YamlNode* chained = parts.cameras.empty() ? nullptr : node.Find("T_cn_cnm1");
  if (const auto imu_from_camera = ReadImuFromCamera(node)) {
    next.camera.imu_from_camera = *imu_from_camera;
  } else if (chained != nullptr) {
    next.camera.imu_from_camera =
        parts.cameras.back().camera.imu_from_camera * ReadTransform(*chained).inverse();
  } else {
    node.Fail("no T_cam_imu or T_imu_cam; give Kalibr's camchain-imucam.yaml, which has the IMU");
  }
  if (const YamlNode* shift = node.Find("timeshift_cam_imu")) {
    if (parts.cameras.empty()) parts.time_offset = ReadTimeOffset(*shift);
    if (std::abs(ReadTimeOffset(*shift) - parts.time_offset) > 1e-3) {
      parts.notes.push_back(shift->Message("differs from cam0's, which is used for both cameras"));
    }
  }
  if (const YamlNode* delay = node.Find("line_delay"); delay != nullptr && delay->Number() != 0) {
    delay->Fail("a rolling shutter is not supported; remove this line to run without its model");
  }
  parts.cameras.push_back(std::move(next));
}

void NoteImuIntrinsics(const YamlNode& imu, CalibrationParts& parts) {
  const auto note = [&](const YamlNode& node) {
    parts.notes.push_back(node.Message("not applied; marvio takes the IMU's samples as they are"));
  };
  for (const std::string_view key : {"Tw", "Ta", "R_IMUtoGYRO", "R_IMUtoACC", "Tg"}) {
    const YamlNode* node = imu.Find(key);
    if (node == nullptr) continue;
    const Eigen::Matrix3d matrix = ReadMatrix(*node, 3, 3);
    if (!(key == "Tg" ? matrix.isZero() : matrix.isIdentity())) note(*node);
  }
  for (const char* key : {"gyroscopes", "accelerometers"}) {
    if (const YamlNode* node = imu.Find(key)) note(*node);
  }
}

void ReadKalibrImu(const YamlNode& imu, CalibrationParts& parts) {
  parts.imu_noise = ReadNoiseDensities(imu);
  // Kalibr relates the cameras to its first IMU, and each further IMU to that one by these two.
  constexpr const char* kNotTheReference =
      "this is not the IMU that the cameras were calibrated against; marvio supports no other";
  const YamlNode* pose = imu.Find("T_i_b");
  if (pose != nullptr && !AreClose(ReadTransform(*pose), Eigen::Isometry3d::Identity())) {
    pose->Fail(kNotTheReference);
  }
  const YamlNode* offset = imu.Find("time_offset");
  if (offset != nullptr && offset->Number() != 0) offset->Fail(kNotTheReference);
  NoteImuIntrinsics(imu, parts);
}

std::string FormatTransform(const char* key, const Eigen::Isometry3d& transform) {
  std::string yaml = fmt::format("  {}:\n", key);
  for (const auto& row : transform.matrix().rowwise()) {
    yaml += fmt::format("  - {}\n", FormatList({row[0], row[1], row[2], row[3]}));
  }
  return yaml;
}

}  // namespace

bool IsKalibrFile(const YamlNode& root) {
  return root.Find("cam0") != nullptr || root.Find("imu0") != nullptr ||
         root.Find("gyroscope_noise_density") != nullptr;
}

CalibrationParts ReadKalibrFile(const YamlNode& root) {
  CalibrationParts parts;
  parts.camera_file = *root.file;
  for (int i = 0; const YamlNode* camera = root.Find(fmt::format("cam{}", i)); ++i) {
    if (i == kMaxCameras) {
      parts.notes.push_back(camera->Message("not used; marvio takes the first two cameras"));
      break;
    }
    ReadChainCamera(*camera, parts);
  }
  if (const YamlNode* imu = root.Find("imu0")) {
    ReadKalibrImu(*imu, parts);
  } else if (root.Find("gyroscope_noise_density") != nullptr) {
    ReadKalibrImu(root, parts);
  }
  return parts;
}

std::string FormatKalibr(const CalibrationParts& parts) {
  std::string yaml;
  for (int index = 0; const auto& [camera, mask_file] : parts.cameras) {
    yaml += fmt::format("cam{}:\n{}", index++,
                        FormatLens(camera.intrinsics, "  ", "distortion_coeffs"));
    // Kalibr reads the first. The second reads back without an inversion's rounding.
    yaml += FormatTransform("T_cam_imu", camera.imu_from_camera.inverse());
    yaml += FormatTransform("T_imu_cam", camera.imu_from_camera);
    yaml += fmt::format("  timeshift_cam_imu: {}\n", FormatReal(parts.time_offset));
    if (!mask_file.empty()) yaml += fmt::format("  mask: {}\n", YamlString(mask_file.string()));
  }
  if (parts.imu_noise) yaml += "imu0:\n" + FormatNoiseDensities(*parts.imu_noise, "  ");
  return yaml;
}

std::string FormatCalibration(const Calibration& calibration,
                              const std::vector<std::filesystem::path>& mask_files) {
  CalibrationParts parts;
  for (std::size_t i = 0; i < calibration.cameras.size(); ++i) {
    parts.cameras.push_back({calibration.cameras[i], i < mask_files.size() ? mask_files[i] : ""});
  }
  parts.time_offset = calibration.time_offset;
  parts.imu_noise = calibration.imu_noise;
  return FormatKalibr(parts);
}

}  // namespace marvio
