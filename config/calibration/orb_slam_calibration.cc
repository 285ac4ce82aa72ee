// The calibration in ORB-SLAM3's settings, with the keys of version 1.0 or with the older ones.
// T_b_c1 or Tbc is imu_from_camera, T_c1_c2 or Tlr is left_from_right, and the noise figures are
// densities. The lens is that of the recorded images: ORB-SLAM3 resizes and rectifies them itself,
// so Camera.newWidth, Camera.newHeight and Camera.imageScale do not matter here.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/calibration/camera_info.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

const YamlNode* FindEither(const YamlNode& root, const char* key, const char* older_key) {
  const YamlNode* node = root.Find(key);
  return node != nullptr ? node : root.Find(older_key);
}

bool HasKeyUnder(const YamlNode& root, std::string_view prefix) {
  return std::ranges::any_of(root.children,
                             [&](const YamlNode& child) { return child.key.starts_with(prefix); });
}

// In lower case. The oldest files name no type, and have a pinhole.
std::string ReadOrbSlamType(const YamlNode& root) {
  const YamlNode* type = root.Find("Camera.type");
  if (type == nullptr) return "pinhole";
  std::string name = Lowercase(type->Text());
  if (name != "pinhole" && name != "rectified" && name != "kannalabrandt8") {
    type->Fail(Quoted(type->scalar) +
               " is not supported; use PinHole, Rectified or KannalaBrandt8");
  }
  return name;
}

CalibratedCamera ReadOrbSlamCamera(const YamlNode& root, const std::string& prefix) {
  CalibratedCamera result;
  CameraIntrinsics& lens = result.camera.intrinsics;
  const auto has = [&](const char* key) { return root.Find(prefix + key) != nullptr; };
  const auto number = [&](const char* key) { return root.At(prefix + key).Number(); };
  lens.width = root.At("Camera.width").Integer();
  lens.height = root.At("Camera.height").Integer();
  lens.fx = number("fx");
  lens.fy = number("fy");
  lens.cx = number("cx");
  lens.cy = number("cy");
  const std::string type = ReadOrbSlamType(root);
  if (type == "kannalabrandt8") {
    lens.model = CameraModel::kEquidistant;
    lens.distortion = {number("k1"), number("k2"), number("k3"), number("k4")};
  } else if (type == "pinhole" && std::ranges::any_of(std::array{"k1", "k2", "p1", "p2"}, has)) {
    lens.distortion = {number("k1"), number("k2"), number("p1"), number("p2"),
                       has("k3") ? number("k3") : 0};
  }
  CheckIntrinsics(lens, PlaceOf(root.At(prefix + "fx")));
  return result;
}

// The older files describe the raw images of a pinhole pair as ROS does.
CameraInfo ReadOrbSlamSide(const YamlNode& root, const std::string& side) {
  CameraInfo info{.width = root.At(side + "width").Integer(),
                  .height = root.At(side + "height").Integer(),
                  .distortion_model = "plumb_bob",
                  .d = ReadEntries(root.At(side + "D"))};
  ReadRowMajor(root.At(side + "K"), 3, info.k);
  ReadRowMajor(root.At(side + "R"), 3, info.r);
  ReadRowMajor(root.At(side + "P"), 3, info.p);
  return info;
}

std::vector<CalibratedCamera> ReadOrbSlamRawPair(const YamlNode& root,
                                                 std::vector<std::string>& notes) {
  const std::array sides = {ReadOrbSlamSide(root, "LEFT."), ReadOrbSlamSide(root, "RIGHT.")};
  CalibrationParts pair = CalibrationFromCameraInfo(sides, false, root.file->string());
  if (pair.cameras.size() < 2) root.At("RIGHT.P").Fail("RIGHT.K or this baseline is zero");
  // ORB-SLAM3 takes Tbc for the rectified camera's, but its own example gives the raw one's.
  notes.push_back(root.At("LEFT.K").Message(
      "the images, and Tbc, are taken to be those of the raw cameras; if the images are rectified "
      "already, remove the LEFT and RIGHT keys"));
  return std::move(pair.cameras);
}

CalibratedCamera ReadOrbSlamSecondCamera(const YamlNode& root) {
  CalibratedCamera second = ReadOrbSlamCamera(root, "Camera2.");
  if (const YamlNode* pose = FindEither(root, "Stereo.T_c1_c2", "Tlr")) {
    second.camera.imu_from_camera = ReadTransform(*pose, ReadEntries(*pose).size() == 12 ? 3 : 4);
  } else {
    second.fault = root.At("Camera2.fx").Message("for stereo, give Stereo.T_c1_c2");
  }
  return second;
}

// The right camera of a rectified pair is the left one, moved along x. An RGB-D camera's settings
// have a baseline too, which belongs to no second camera.
void AddRectifiedTwin(const YamlNode& root, std::vector<CalibratedCamera>& cameras) {
  const YamlNode* given = FindEither(root, "Stereo.b", "Camera.bf");
  if (given == nullptr || FindEither(root, "RGBD.DepthMapFactor", "DepthMapFactor") != nullptr) {
    return;
  }
  CalibratedCamera twin = cameras[0];
  const CameraIntrinsics& lens = twin.camera.intrinsics;
  const double baseline = given->Number() / (given->key == "Camera.bf" ? lens.fx : 1);
  twin.camera.imu_from_camera.translation() = CheckedTranslation({baseline, 0, 0}, PlaceOf(*given));
  if (baseline <= 0) {
    twin.fault = given->Message("for stereo, the baseline must be positive");
  } else if (lens.model != CameraModel::kPinhole || !AreAllZero(lens.distortion)) {
    twin.fault = given->Message(
        "a baseline alone describes only a rectified pair; for stereo, give Camera2 and "
        "Stereo.T_c1_c2");
  }
  cameras.push_back(std::move(twin));
}

// With their poses on the first one.
std::vector<CalibratedCamera> ReadOrbSlamCameras(const YamlNode& root,
                                                 std::vector<std::string>& notes) {
  const bool is_older = !HasKeyUnder(root, "Camera1.");
  if (is_older && HasKeyUnder(root, "LEFT.")) return ReadOrbSlamRawPair(root, notes);
  std::vector cameras = {ReadOrbSlamCamera(root, is_older ? "Camera." : "Camera1.")};
  if (HasKeyUnder(root, "Camera2.") && ReadOrbSlamType(root) != "rectified") {
    cameras.push_back(ReadOrbSlamSecondCamera(root));
  } else {
    AddRectifiedTwin(root, cameras);
  }
  return cameras;
}

}  // namespace

bool IsOrbSlamFile(const YamlNode& root) {
  return HasKeyUnder(root, "Camera.") || HasKeyUnder(root, "Camera1.");
}

CalibrationParts ReadOrbSlamFile(const YamlNode& root) {
  CalibrationParts parts = EmptyPartsOf(root);
  parts.cameras = ReadOrbSlamCameras(root, parts.notes);
  Eigen::Isometry3d imu_from_first = Eigen::Isometry3d::Identity();
  if (const YamlNode* pose = FindEither(root, "IMU.T_b_c1", "Tbc")) {
    imu_from_first = ReadTransform(*pose);
  } else {
    parts.notes.push_back(root.Message(fmt::format("no IMU.T_b_c1: {}", kUnknownPoseNote)));
  }
  for (CalibratedCamera& each : parts.cameras) {
    each.camera.imu_from_camera = imu_from_first * each.camera.imu_from_camera;
    ReadMaskKeys(root, each);
  }
  constexpr std::array kKeys = {"IMU.NoiseGyro", "IMU.NoiseAcc", "IMU.GyroWalk", "IMU.AccWalk"};
  if (std::ranges::any_of(kKeys, [&](const char* key) { return root.Find(key) != nullptr; })) {
    const auto figure = [&](int index) { return ReadNoiseFigure(root.At(kKeys[index])); };
    parts.imu_noise = {figure(0), figure(1), figure(2), figure(3)};
  }
  return parts;
}

}  // namespace marvio
