// The calibration in a config of OKVIS2, or of OKVIS. T_SC is imu_from_camera, and the image delay
// has the opposite of marvio's sign: t_imu = t_cam - delay.

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

void ReadOkvisLensModel(const YamlNode& camera, CameraIntrinsics& lens) {
  const YamlNode* model = camera.Find("cam_model");
  const std::string name = model != nullptr ? Lowercase(model->Text()) : "pinhole";
  if (name == "pinhole") {
    ReadDistortion(camera.At("distortion_type"), camera.At("distortion_coefficients"), lens);
  } else if (name == "eucm") {
    const std::vector<double> numbers = camera.At("eucm_parameters").Numbers(2);
    lens.model = CameraModel::kExtendedUnified;
    lens.alpha = numbers[0];
    lens.beta = numbers[1];
  } else {
    model->Fail(Quoted(model->scalar) + " is not supported; use pinhole or eucm");
  }
}

CalibratedCamera ReadOkvisCamera(const YamlNode& camera) {
  CalibratedCamera result;
  CameraIntrinsics& lens = result.camera.intrinsics;
  ReadResolution(camera.At("image_dimension"), lens);
  const std::vector<double> focal = camera.At("focal_length").Numbers(2);
  const std::vector<double> centre = camera.At("principal_point").Numbers(2);
  lens.fx = focal[0];
  lens.fy = focal[1];
  lens.cx = centre[0];
  lens.cy = centre[1];
  ReadOkvisLensModel(camera, lens);
  CheckIntrinsics(lens, PlaceOf(camera));
  result.camera.imu_from_camera = ReadTransform(camera.At("T_SC"));
  ReadMaskKeys(camera, result);
  return result;
}

void ReadOkvisCameras(const YamlNode& list, CalibrationParts& parts) {
  for (const YamlNode& camera : list.children) {
    if (parts.cameras.size() == kMaxCameras) {
      parts.notes.push_back(camera.Message(kThirdCameraNote));
      return;
    }
    // Cameras are matched to images by their order, so none can be passed over.
    if (const YamlNode* use = camera.Find("slam_use");
        use != nullptr && !Lowercase(use->Text()).starts_with("okvis")) {
      if (parts.cameras.empty()) {
        use->Fail("marvio tracks in the first camera; put a used one first");
      }
      parts.notes.push_back(use->Message("this camera and any after it are not used"));
      return;
    }
    parts.cameras.push_back(ReadOkvisCamera(camera));
  }
}

void ReadOkvisImu(const YamlNode& imu, CalibrationParts& parts) {
  if (const YamlNode* use = imu.Find("use"); use != nullptr && !use->Flag()) use->Fail(kNoImuFault);
  const auto figure = [&](const char* key) { return ReadNoiseFigure(imu.At(key)); };
  parts.imu_noise = NoiseAtRest(
      {figure("sigma_g_c"), figure("sigma_a_c"), figure("sigma_gw_c"), figure("sigma_aw_c")});
  if (const YamlNode* body = imu.Find("T_BS");
      body != nullptr && !ReadTransform(*body).matrix().isIdentity(1e-6)) {
    parts.notes.push_back(body->Message("has no effect; marvio gives the IMU's poses"));
  }
}

}  // namespace

// marvio's own config has a key of this name too, whose value is a word.
bool IsOkvisFile(const YamlNode& root) {
  const YamlNode* cameras = root.Find("cameras");
  return cameras != nullptr && cameras->kind == YamlNode::Kind::kList &&
         !cameras->children.empty() && cameras->children[0].kind == YamlNode::Kind::kMap;
}

const YamlNode& OkvisImuSection(const YamlNode& root) {
  const YamlNode* first_version = root.Find("imu_params");
  return first_version != nullptr ? *first_version : root.At("imu_parameters");
}

CalibrationParts ReadOkvisFile(const YamlNode& root) {
  CalibrationParts parts = EmptyPartsOf(root);
  ReadOkvisCameras(root.At("cameras"), parts);
  const YamlNode* section = root.Find("camera_parameters");
  const YamlNode* delay =
      section != nullptr ? &section->At("image_delay") : root.Find("imageDelay");
  if (delay != nullptr) parts.time_offset -= ReadTimeOffset(*delay);
  ReadOkvisImu(OkvisImuSection(root), parts);
  return parts;
}

}  // namespace marvio
