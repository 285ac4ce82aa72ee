// Kalibr's camchain and IMU files, and OpenVINS's variant of them. T_a_b is a_from_b, and
// timeshift_cam_imu has marvio's sign: t_imu = t_cam + shift.

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "marvio/config/calibration/calibration_formats.h"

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
    backward->Fail(
        "not the inverse of T_imu_cam; remove the wrong one (Kalibr updates only T_cam_imu)");
  }
  return ReadTransform(*forward);
}

// A second camera may be placed twice: on the IMU, and on the first camera. Kalibr makes the two
// agree, but after an edit either may be the stale one, and other programs differ on which counts.
void CompareWithChain(const YamlNode& chained, CalibratedCamera& second, CalibrationParts& parts) {
  const Eigen::Isometry3d given = ReadTransform(chained);
  const Eigen::Isometry3d implied =
      second.camera.imu_from_camera.inverse() * parts.cameras.back().camera.imu_from_camera;
  if (AreClose(given, implied)) return;
  const double degrees = Eigen::AngleAxisd(given.linear().transpose() * implied.linear()).angle() *
                         180 / std::numbers::pi;
  const double distance = (given.translation() - implied.translation()).norm();
  parts.notes.push_back(chained.Message(
      fmt::format("differs by {:.2f} degrees and {:.1f} mm from the two cameras' poses on the IMU",
                  degrees, 1e3 * distance)));
  // Stereo matching bears this much, which rounded figures can cause.
  constexpr double kMaxDegrees = 0.3;
  constexpr double kMaxShareOfBaseline = 0.02;
  if (degrees <= kMaxDegrees && distance <= kMaxShareOfBaseline * given.translation().norm()) {
    parts.notes.back() += ", which are used";
  } else {
    second.fault = parts.notes.back() +=
        "; for stereo, remove whichever is wrong: this, or cam1's T_cam_imu or T_imu_cam";
  }
}

// An identity for both cameras stands in for poses that are not known.
void PlaceSecondCamera(const YamlNode& node, bool first_has_pose, CalibratedCamera& second,
                       CalibrationParts& parts) {
  Eigen::Isometry3d& first = parts.cameras.back().camera.imu_from_camera;
  const YamlNode* chained = node.Find("T_cn_cnm1");
  const std::optional<Eigen::Isometry3d> pose = ReadImuFromCamera(node);
  if (pose) second.camera.imu_from_camera = *pose;
  if (chained == nullptr) {
    if (pose && first_has_pose) return;
    second.fault = node.Message("for stereo, give T_cn_cnm1, or T_cam_imu for both cameras");
  } else if (!pose || (pose->matrix().isIdentity(0) && first.matrix().isIdentity(0))) {
    second.camera.imu_from_camera = first * ReadTransform(*chained).inverse();
  } else if (first_has_pose) {
    CompareWithChain(*chained, second, parts);
  } else {
    first = *pose * ReadTransform(*chained);
  }
}

void ReadChainClock(const YamlNode& node, CalibrationParts& parts) {
  if (const YamlNode* shift = node.Find("timeshift_cam_imu")) {
    if (parts.cameras.empty()) parts.time_offset = ReadTimeOffset(*shift);
    if (std::abs(ReadTimeOffset(*shift) - parts.time_offset) > 1e-3) {
      parts.notes.push_back(shift->Message("differs from cam0's, which is used for both cameras"));
    }
  }
  const YamlNode* drift = node.Find("clock_drift");
  if (drift != nullptr && parts.cameras.empty()) parts.clock_drift = ReadClockDrift(*drift);
}

void ReadChainCameras(const YamlNode& root, CalibrationParts& parts) {
  bool first_has_pose = false;
  for (int i = 0; const YamlNode* node = root.Find(fmt::format("cam{}", i)); ++i) {
    if (i == kMaxCameras) {
      parts.notes.push_back(node->Message(kThirdCameraNote));
      break;
    }
    CalibratedCamera next = ReadLens(*node, "distortion_coeffs");
    if (i > 0) {
      PlaceSecondCamera(*node, first_has_pose, next, parts);
    } else if (const auto pose = ReadImuFromCamera(*node)) {
      next.camera.imu_from_camera = *pose;
      first_has_pose = true;
    }
    ReadChainClock(*node, parts);
    parts.cameras.push_back(std::move(next));
    ReadShutter(*node, parts);
  }
  if (!first_has_pose && !parts.cameras.empty() &&
      parts.cameras[0].camera.imu_from_camera.matrix().isIdentity(0)) {
    parts.notes.push_back(
        root.At("cam0").Message(fmt::format("no T_cam_imu or T_imu_cam: {}", kUnknownPoseNote)));
  }
}

void ReadKalibrImu(const YamlNode& imu, CalibrationParts& parts) {
  parts.imu_noise = ReadNoiseDensities(imu);
  parts.imu_topic = ReadTopic(imu, "rostopic");
  // Kalibr's results relate the cameras to the first IMU, and each further IMU to that one by these
  // two keys. Neither Kalibr nor OpenVINS reads them, so an offset alone is someone's edit.
  const YamlNode* pose = imu.Find("T_i_b");
  if (pose != nullptr && !AreClose(ReadTransform(*pose), Eigen::Isometry3d::Identity())) {
    pose->Fail(
        "not the identity, which in Kalibr's results marks a second IMU; give the first one, or "
        "remove this key if the cameras' poses refer to this IMU, as OpenVINS assumes");
  }
  if (const YamlNode* offset = imu.Find("time_offset");
      offset != nullptr && offset->Number() != 0) {
    parts.notes.push_back(offset->Message(
        "has no effect, as in OpenVINS; the clocks' offset is cam0's timeshift_cam_imu"));
  }
  parts.imu_intrinsics = ReadImuIntrinsics(imu, parts.notes);
}

std::string FormatTransform(const char* key, const Eigen::Isometry3d& transform) {
  return FormatMatrix(key, transform.matrix(), "  ");
}

std::string FormatTopic(const char* indent, const std::string& topic) {
  return topic.empty() ? "" : fmt::format("{}rostopic: {}\n", indent, YamlString(topic));
}

std::string FormatChainCamera(const CalibrationParts& parts, std::size_t index) {
  const CalibratedCamera& each = parts.cameras[index];
  std::string yaml = fmt::format("cam{}:\n{}", index,
                                 FormatLens(each.camera.intrinsics, "  ", "distortion_coeffs"));
  // Kalibr reads the first. The second reads back without an inversion's rounding.
  yaml += FormatTransform("T_cam_imu", each.camera.imu_from_camera.inverse());
  yaml += FormatTransform("T_imu_cam", each.camera.imu_from_camera);
  yaml += fmt::format("  timeshift_cam_imu: {}\n", FormatReal(parts.time_offset));
  if (index == 0 && parts.clock_drift != 0) {
    yaml += fmt::format("  clock_drift: {}\n", FormatReal(parts.clock_drift));
  }
  if (parts.readout) yaml += fmt::format("  readout_time: {}\n", FormatReal(*parts.readout));
  if (!each.mask_file.empty()) {
    yaml += fmt::format("  mask: {}\n", YamlString(each.mask_file.string()));
  }
  if (each.mask_hides != MaskColor::kNotGiven) {
    yaml +=
        fmt::format("  mask_hides: {}\n", each.mask_hides == MaskColor::kBlack ? "black" : "white");
  }
  return yaml + FormatTopic("  ", each.topic);
}

std::string FormatChainImu(const CalibrationParts& parts, const std::string& indent) {
  if (!parts.imu_noise) return "";
  const std::string inner = indent + "  ";
  return fmt::format("{}imu0:\n{}{}{}", indent,
                     FormatNoiseDensities(*parts.imu_noise, inner.c_str()),
                     FormatImuIntrinsics(parts.imu_intrinsics, inner),
                     FormatTopic(inner.c_str(), parts.imu_topic));
}

// Where a parameter's sigma is written: with the IMU, or with the camera of this index.
constexpr int kWithImu = -1;
int SensorOf(const std::string& parameter) {
  if (parameter.starts_with("gyro_") || parameter.starts_with("accel_")) return kWithImu;
  return parameter.starts_with("cam1_") ? 1 : 0;
}

std::string FormatLearned(const LearnedCalibration& learned, int sensor, const char* indent) {
  const auto entry = [&](std::string_view name, double number) {
    return fmt::format("{}  {}: {:.2e}\n", indent, name, number);
  };
  std::string yaml;
  for (const CalibrationParameter& each : learned.parameters) {
    if (SensorOf(each.name) == sensor) yaml += entry(each.name, each.sigma);
  }
  if (!yaml.empty()) yaml = fmt::format("{}sigmas:  # not read back\n{}", indent, yaml);
  if (sensor != kWithImu || !learned.noise) return yaml;
  yaml += fmt::format("{}noise_in_use:  # not read back\n", indent);
  for (std::size_t i = 0; i < kNoiseNames.size(); ++i) {
    yaml += entry(kNoiseNames[i], (*learned.noise)[i]);
  }
  return yaml;
}

}  // namespace

bool IsKalibrFile(const YamlNode& root) {
  return root.Find("cam0") != nullptr || root.Find("imu0") != nullptr ||
         root.Find("gyroscope_noise_density") != nullptr;
}

CalibrationParts ReadKalibrFile(const YamlNode& root) {
  CalibrationParts parts = EmptyPartsOf(root);
  ReadChainCameras(root, parts);
  if (const YamlNode* imu = root.Find("imu0")) {
    ReadKalibrImu(*imu, parts);
  } else if (root.Find("gyroscope_noise_density") != nullptr) {
    ReadKalibrImu(root, parts);
  }
  return parts;
}

CalibrationParts ReadNoiseInCamchain(const YamlNode& root) {
  CalibrationParts parts;
  const YamlNode* camera = root.Find("cam0");
  const YamlNode* imu = camera != nullptr ? camera->Find("imu0") : nullptr;
  if (imu != nullptr) ReadKalibrImu(*imu, parts);
  return parts;
}

std::string FormatKalibr(const CalibrationParts& parts) {
  std::string yaml;
  for (std::size_t i = 0; i < parts.cameras.size(); ++i) yaml += FormatChainCamera(parts, i);
  return yaml + FormatChainImu(parts, "");
}

// Kalibr takes every key at the top for a camera. It needs topics; where no file gave one, these
// are the names that its kalibr_bagcreater uses.
std::string FormatCamchain(const CalibrationParts& parts, const LearnedCalibration& learned) {
  const std::vector<CalibratedCamera>& cameras = parts.cameras;
  std::string yaml;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    yaml += FormatChainCamera(parts, i);
    if (cameras[i].topic.empty()) yaml += FormatTopic("  ", fmt::format("/cam{}/image_raw", i));
    yaml += fmt::format("  cam_overlaps: [{}]\n", cameras.size() == 2 ? std::to_string(1 - i) : "");
    if (i > 0) {
      yaml += FormatTransform("T_cn_cnm1", cameras[i].camera.imu_from_camera.inverse() *
                                               cameras[i - 1].camera.imu_from_camera);
    }
    yaml += FormatLearned(learned, static_cast<int>(i), "  ");
    if (i == 0 && parts.imu_noise) {
      yaml += FormatChainImu(parts, "  ") + FormatLearned(learned, kWithImu, "    ");
    }
  }
  return yaml;
}

std::string FormatKalibrImu(const CalibrationParts& parts, double rate,
                            const LearnedCalibration& learned) {
  return fmt::format("{}{}update_rate: {:.1f}\n{}{}",
                     FormatNoiseDensities(parts.imu_noise.value_or(ImuNoise()), ""),
                     FormatTopic("", parts.imu_topic.empty() ? "/imu0" : parts.imu_topic), rate,
                     FormatImuIntrinsics(parts.imu_intrinsics, ""),
                     FormatLearned(learned, kWithImu, ""));
}

std::string FormatCalibration(const Calibration& calibration,
                              const std::vector<std::filesystem::path>& mask_files) {
  CalibrationParts parts;
  parts.TakeValuesFrom(calibration);
  for (std::size_t i = 0; i < std::min(parts.cameras.size(), mask_files.size()); ++i) {
    parts.cameras[i].mask_file = mask_files[i];
  }
  return FormatCamchain(parts);
}

}  // namespace marvio
