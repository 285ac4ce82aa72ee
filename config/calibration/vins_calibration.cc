// The calibration in a VINS-Mono or VINS-Fusion config. Its extrinsics are imu_from_camera, and
// td has marvio's sign.

#include <fmt/core.h>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

void ReadVinsRadtan(const YamlNode& camera, CameraIntrinsics& lens) {
  const YamlNode& radtan = camera.At("distortion_parameters");
  lens.distortion = {radtan.At("k1").Number(), radtan.At("k2").Number(), radtan.At("p1").Number(),
                     radtan.At("p2").Number(), 0};
  if (const YamlNode* k3 = radtan.Find("k3")) lens.distortion[4] = k3->Number();
}

CalibratedCamera ReadVinsCamera(const YamlNode& camera) {
  CalibratedCamera result;
  CameraIntrinsics& lens = result.camera.intrinsics;
  lens.width = camera.At("image_width").Integer();
  lens.height = camera.At("image_height").Integer();
  const YamlNode& model = camera.At("model_type");
  const std::string name = Lowercase(model.Text());
  const auto parameter = [&](const char* key) {
    return camera.At("projection_parameters").At(key).Number();
  };
  const auto read_pinhole = [&](const char* fx, const char* fy, const char* cx, const char* cy) {
    lens.fx = parameter(fx);
    lens.fy = parameter(fy);
    lens.cx = parameter(cx);
    lens.cy = parameter(cy);
  };
  if (name == "pinhole") {
    read_pinhole("fx", "fy", "cx", "cy");
    ReadVinsRadtan(camera, lens);
  } else if (name == "mei") {
    lens.model = CameraModel::kUnified;
    lens.xi = camera.At("mirror_parameters").At("xi").Number();
    read_pinhole("gamma1", "gamma2", "u0", "v0");
    ReadVinsRadtan(camera, lens);
  } else if (name == "kannala_brandt") {
    lens.model = CameraModel::kEquidistant;
    read_pinhole("mu", "mv", "u0", "v0");
    // VINS counts the fixed coefficient of theta itself as k1.
    lens.distortion = {parameter("k2"), parameter("k3"), parameter("k4"), parameter("k5"), 0};
  } else {
    model.Fail(Quoted(model.scalar) + " is not supported; use PINHOLE, MEI or KANNALA_BRANDT");
  }
  CheckIntrinsics(lens, PlaceOf(model));
  ReadMaskKeys(camera, result);
  return result;
}

std::vector<CalibratedCamera> ReadVinsFusionCameras(const YamlNode& root,
                                                    std::vector<std::string>& notes) {
  const YamlNode& count = root.At("num_of_cam");
  if (count.Integer() < 1 || count.Integer() > kMaxCameras) count.Fail("must be 1 or 2");
  std::vector<CalibratedCamera> cameras;
  for (int i = 0; i < count.Integer(); ++i) {
    const YamlNode camera = ReadNamedFile(root.At(fmt::format("cam{}_calib", i)));
    notes.insert(notes.end(), camera.notes.begin(), camera.notes.end());
    cameras.push_back(ReadVinsCamera(camera));
    cameras.back().topic = ReadTopic(root, fmt::format("image{}_topic", i));
    // A mask in the config itself is for the cameras whose own files name none.
    if (cameras.back().mask_file.empty()) ReadMaskKeys(root, cameras.back());
  }
  return cameras;
}

CalibratedCamera ReadVinsMonoCamera(const YamlNode& root) {
  CalibratedCamera result = ReadVinsCamera(root);
  result.topic = ReadTopic(root, "image_topic");
  return result;
}

Eigen::Isometry3d ReadBodyFromCamera(const YamlNode& root, std::size_t camera) {
  return ReadTransform(root.At(fmt::format("body_T_cam{}", camera)));
}

// Where the poses on the IMU are unknown, body_T_cam0 and body_T_cam1 still relate the two cameras.
void PlaceOnFirstCamera(const YamlNode& root, const YamlNode& mode, CalibratedCamera& second) {
  Eigen::Isometry3d& pose = second.camera.imu_from_camera;
  if (root.Find("body_T_cam0") != nullptr && root.Find("body_T_cam1") != nullptr) {
    pose = ReadBodyFromCamera(root, 0).inverse() * ReadBodyFromCamera(root, 1);
  }
  if (!pose.translation().isZero()) return;
  second.fault = mode.Message(
      "stereo needs the pair's own transform; give body_T_cam0 as the identity, and body_T_cam1 as "
      "cam1's pose in cam0");
}

void PlaceVinsCameras(const YamlNode& root, bool is_fusion, CalibrationParts& parts) {
  std::vector<CalibratedCamera>& cameras = parts.cameras;
  if (const YamlNode* mode = root.Find("estimate_extrinsic");
      mode != nullptr && mode->Integer() == 2) {
    parts.notes.push_back(mode->Message(kUnknownPoseNote));
    if (cameras.size() > 1) PlaceOnFirstCamera(root, *mode, cameras[1]);
  } else if (is_fusion) {
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      cameras[i].camera.imu_from_camera = ReadBodyFromCamera(root, i);
    }
  } else {
    Eigen::Isometry3d& pose = cameras[0].camera.imu_from_camera;
    pose.linear() = ReadRotation(root.At("extrinsicRotation"));
    pose.translation() = ReadTranslation(root.At("extrinsicTranslation"));
  }
}

// VINS's templates say 0 for both keys, and are often left so for a rolling shutter. So a 0 does
// not say that the shutter is global. Like marvio, VINS counts rows from the middle.
std::optional<double> ReadVinsReadout(const YamlNode& root) {
  const YamlNode* rolling = root.Find("rolling_shutter");
  const YamlNode* time = root.Find("rolling_shutter_tr");
  if (rolling == nullptr || rolling->Integer() == 0 || time == nullptr || time->Number() == 0) {
    return std::nullopt;
  }
  return ReadReadout(*time);
}

}  // namespace

bool IsVinsFile(const YamlNode& root) {
  return root.Find("acc_n") != nullptr || root.Find("cam0_calib") != nullptr ||
         root.Find("model_type") != nullptr;
}

CalibrationParts ReadVinsFile(const YamlNode& root) {
  const bool is_fusion = root.Find("cam0_calib") != nullptr;
  if (!is_fusion && root.Find("acc_n") == nullptr && root.Find("extrinsicRotation") == nullptr) {
    root.Fail("this is a VINS camera file; give the config that names it as cam0_calib");
  }
  if (const YamlNode* imu = root.Find("imu"); imu != nullptr && imu->Integer() == 0) {
    imu->Fail(kNoImuFault);
  }
  CalibrationParts parts = EmptyPartsOf(root);
  parts.cameras =
      is_fusion ? ReadVinsFusionCameras(root, parts.notes) : std::vector{ReadVinsMonoCamera(root)};
  PlaceVinsCameras(root, is_fusion, parts);
  parts.readout = ReadVinsReadout(root);
  if (const YamlNode* td = root.Find("td")) parts.time_offset = ReadTimeOffset(*td);
  parts.imu_noise = {ReadNoiseFigure(root.At("gyr_n")), ReadNoiseFigure(root.At("acc_n")),
                     ReadNoiseFigure(root.At("gyr_w")), ReadNoiseFigure(root.At("acc_w"))};
  parts.noise_is_per_sample = true;
  parts.imu_topic = ReadTopic(root, "imu_topic");
  const YamlNode* fisheye = root.Find("fisheye");
  if (fisheye != nullptr && fisheye->Integer() != 0 && parts.cameras[0].mask_file.empty()) {
    parts.notes.push_back(fisheye->Message("VINS's own mask is not applied; add 'mask: FILE'"));
  }
  return parts;
}

}  // namespace marvio
