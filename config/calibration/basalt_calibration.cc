// Basalt's calibration in JSON. T_imu_cam is imu_from_camera, and cam_time_offset_ns has marvio's
// sign: t_imu = t_cam + offset.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

Eigen::Isometry3d ReadBasaltPose(const YamlNode& node) {
  const auto number = [&](const char* key) { return node.At(key).Number(); };
  const Eigen::Quaterniond rotation(number("qw"), number("qx"), number("qy"), number("qz"));
  // This passes a quaternion that was typed with two decimals.
  if (!(std::abs(rotation.norm() - 1) < 0.01)) {
    node.Fail(fmt::format("not a rotation: the quaternion's length is {:.4g}", rotation.norm()));
  }
  const Eigen::Vector3d position(number("px"), number("py"), number("pz"));
  return Eigen::Translation3d(CheckedTranslation(position, PlaceOf(node))) * rotation.normalized();
}

CalibratedCamera ReadBasaltLens(const YamlNode& camera, const YamlNode& resolution) {
  CalibratedCamera result;
  CameraIntrinsics& lens = result.camera.intrinsics;
  ReadResolution(resolution, lens);
  const YamlNode& type = camera.At("camera_type");
  const YamlNode& values = camera.At("intrinsics");
  const auto number = [&](const char* key) { return values.At(key).Number(); };
  const auto distort = [&](const char* model, const std::vector<double>& coefficients) {
    SetDistortion(model, coefficients, PlaceOf(type), PlaceOf(values), lens);
  };
  const std::string name = Lowercase(type.Text());
  if (name == "ds") {
    lens.model = CameraModel::kDoubleSphere;
    lens.xi = number("xi");
    lens.alpha = number("alpha");
  } else if (name == "eucm" || name == "ucm") {
    lens.model = CameraModel::kExtendedUnified;
    lens.alpha = number("alpha");
    lens.beta = name == "eucm" ? number("beta") : 1;
  } else if (name == "kb4") {
    distort("equidistant", {number("k1"), number("k2"), number("k3"), number("k4")});
  } else if (name == "fov") {
    distort("fov", {number("w")});
  } else if (name == "pinhole-radtan8") {
    distort("radtan8", {number("k1"), number("k2"), number("p1"), number("p2"), number("k3"),
                        number("k4"), number("k5"), number("k6")});
  } else if (name != "pinhole") {
    type.Fail(Quoted(type.scalar) +
              " is not supported; use pinhole, pinhole-radtan8, kb4, ds, eucm, ucm or fov");
  }
  lens.fx = number("fx");
  lens.fy = number("fy");
  lens.cx = number("cx");
  lens.cy = number("cy");
  CheckIntrinsics(lens, PlaceOf(values));
  ReadMaskKeys(camera, result);
  return result;
}

void ReadBasaltCameras(const YamlNode& rig, CalibrationParts& parts) {
  const YamlNode& lenses = rig.At("intrinsics");
  const YamlNode& poses = rig.At("T_imu_cam");
  const YamlNode& resolutions = rig.At("resolution");
  const std::size_t count = lenses.children.size();
  for (const YamlNode* list : {&lenses, &poses, &resolutions}) {
    if (list->kind != YamlNode::Kind::kList || list->children.size() != count || count == 0) {
      list->Fail("expected a list with one entry for each camera");
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (i == kMaxCameras) {
      parts.notes.push_back(lenses.children[i].Message(kThirdCameraNote));
      break;
    }
    parts.cameras.push_back(ReadBasaltLens(lenses.children[i], resolutions.children[i]));
    parts.cameras.back().camera.imu_from_camera = ReadBasaltPose(poses.children[i]);
  }
  // Basalt's calibration of the cameras alone leaves the first one there.
  if (parts.cameras[0].camera.imu_from_camera.matrix().isIdentity(0)) {
    parts.notes.push_back(poses.Message(kUnknownPoseNote));
  }
}

// Basalt has a figure for each axis, of which the largest counts here.
double ReadBasaltNoise(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::kList) return ReadNoiseFigure(node);
  if (node.children.size() != 3) node.Fail("expected a figure for each of the three axes");
  return std::max({ReadNoiseFigure(node.children[0]), ReadNoiseFigure(node.children[1]),
                   ReadNoiseFigure(node.children[2])});
}

// Basalt corrects a reading to (I + S) reading - bias. Its list has the bias and then S by columns,
// of which the accelerometer's has only the lower triangle.
Eigen::Matrix3d ReadBasaltCorrection(const YamlNode* node, bool is_triangular,
                                     std::vector<std::string>& notes) {
  Eigen::Matrix3d correction = Eigen::Matrix3d::Identity();
  if (node == nullptr) return correction;
  const std::vector<double> numbers = node->Numbers(is_triangular ? 9 : 12);
  if (!AreAllZero(std::span(numbers).first(3))) {
    notes.push_back(node->Message("the bias is not applied, but estimated while running"));
  }
  std::size_t next = 3;
  for (int column = 0; column < 3; ++column) {
    for (int row = is_triangular ? column : 0; row < 3; ++row) {
      correction(row, column) += numbers[next++];
    }
  }
  CheckSensorAxes(correction, PlaceOf(*node), "zeros");
  return correction;
}

void ReadBasaltImu(const YamlNode& rig, CalibrationParts& parts) {
  constexpr std::array kKeys = {"gyro_noise_std", "accel_noise_std", "gyro_bias_std",
                                "accel_bias_std", "calib_gyro_bias", "calib_accel_bias"};
  if (std::ranges::none_of(kKeys, [&](const char* key) { return rig.Find(key) != nullptr; })) {
    return;
  }
  const auto figure = [&](const char* key) { return ReadBasaltNoise(rig.At(key)); };
  parts.imu_noise = NoiseAtRest({figure("gyro_noise_std"), figure("accel_noise_std"),
                                 figure("gyro_bias_std"), figure("accel_bias_std")});
  parts.imu_intrinsics.gyro = ReadBasaltCorrection(rig.Find("calib_gyro_bias"), false, parts.notes);
  parts.imu_intrinsics.accel =
      ReadBasaltCorrection(rig.Find("calib_accel_bias"), true, parts.notes);
}

}  // namespace

// Basalt's JSON library puts everything under this key.
bool IsBasaltFile(const YamlNode& root) { return root.Find("value0") != nullptr; }

CalibrationParts ReadBasaltFile(const YamlNode& root) {
  const YamlNode& rig = root.At("value0");
  if (!rig.children.empty() && rig.children[0].key.starts_with("config.")) {
    root.Fail("these are Basalt's options; give the file that it takes as --cam-calib");
  }
  CalibrationParts parts = EmptyPartsOf(root);
  ReadBasaltCameras(rig, parts);
  if (const YamlNode* offset = rig.Find("cam_time_offset_ns")) {
    // A fraction here is a figure in seconds, which would be read as nothing.
    if (offset->Number() != std::round(offset->Number())) {
      offset->Fail(Quoted(offset->scalar) + " is not a whole number of nanoseconds");
    }
    parts.time_offset = ReadTimeOffset(*offset, 1e9);
  }
  ReadBasaltImu(rig, parts);
  return parts;
}

}  // namespace marvio
