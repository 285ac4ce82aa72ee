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
  CheckIntrinsics(lens, model);
  ReadMaskKeys(camera, result);
  return result;
}

std::vector<CalibratedCamera> ReadVinsFusionCameras(const YamlNode& root,
                                                    std::vector<std::string>& notes) {
  const YamlNode& count = root.At("num_of_cam");
  if (count.Integer() < 1 || count.Integer() > kMaxCameras) count.Fail("must be 1 or 2");
  std::vector<CalibratedCamera> cameras;
  for (int i = 0; i < count.Integer(); ++i) {
    const YamlNode& file = root.At(fmt::format("cam{}_calib", i));
    if (std::error_code error; !std::filesystem::is_regular_file(file.Path(), error)) {
      file.Fail(Quoted(file.scalar) + " is not a file in this config's folder");
    }
    const YamlNode camera = ReadYamlFile(file.Path());
    notes.insert(notes.end(), camera.notes.begin(), camera.notes.end());
    cameras.push_back(ReadVinsCamera(camera));
    cameras.back().topic = ReadTopic(root, fmt::format("image{}_topic", i));
    // A mask in the config itself is for the cameras whose own files name none.
    if (cameras.back().mask_file.empty()) ReadMaskKeys(root, cameras.back());
    cameras.back().camera.imu_from_camera = ReadTransform(root.At(fmt::format("body_T_cam{}", i)));
  }
  return cameras;
}

CalibratedCamera ReadVinsMonoCamera(const YamlNode& root) {
  CalibratedCamera result = ReadVinsCamera(root);
  result.topic = ReadTopic(root, "image_topic");
  result.camera.imu_from_camera.linear() = ReadRotation(root.At("extrinsicRotation"));
  result.camera.imu_from_camera.translation() = ReadTranslation(root.At("extrinsicTranslation"));
  return result;
}

void RefuseUnsupportedRig(const YamlNode& root) {
  const auto refuse = [&](const char* key, int value, const char* cause) {
    const YamlNode* node = root.Find(key);
    if (node != nullptr && node->Integer() == value) node->Fail(cause);
  };
  refuse("imu", 0, "running without an IMU is not supported");
  refuse("rolling_shutter", 1,
         "a rolling shutter is not supported; set this to 0 to run without its model");
  refuse("estimate_extrinsic", 2,
         "finding the extrinsics from nothing is not supported; give them to 10 degrees and set "
         "this to 1");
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
  RefuseUnsupportedRig(root);
  CalibrationParts parts;
  parts.camera_file = *root.file;
  parts.notes = root.notes;
  parts.cameras =
      is_fusion ? ReadVinsFusionCameras(root, parts.notes) : std::vector{ReadVinsMonoCamera(root)};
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
