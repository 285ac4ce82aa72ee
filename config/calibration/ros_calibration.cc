// ROS's camera_info, one file a camera: as camera_calibration saves it, or as `rostopic echo` and
// `ros2 topic echo` print the message.

#include <algorithm>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/calibration/camera_info.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

struct CameraInfoKeys {
  const char* width;
  const char* height;
  const char* d;
  const char* k;
  const char* r;
  const char* p;
};

constexpr CameraInfoKeys kSavedKeys = {
    "image_width",   "image_height",         "distortion_coefficients",
    "camera_matrix", "rectification_matrix", "projection_matrix"};
constexpr CameraInfoKeys kRos1Keys = {"width", "height", "D", "K", "R", "P"};
constexpr CameraInfoKeys kRos2Keys = {"width", "height", "d", "k", "r", "p"};

// Null for another kind of file.
const CameraInfoKeys* CameraInfoKeysOf(const YamlNode& root) {
  if (root.Find(kSavedKeys.k) != nullptr) return &kSavedKeys;
  // Find() would refuse the one spelling in the name of the other.
  for (const CameraInfoKeys* keys : {&kRos1Keys, &kRos2Keys}) {
    if (std::ranges::contains(root.children, keys->k, &YamlNode::key)) return keys;
  }
  return nullptr;
}

// OpenCV's own calibration program writes the same keys, but names no model.
std::string ReadDistortionName(const YamlNode& root, std::vector<std::string>& notes) {
  if (const YamlNode* name = root.Find("distortion_model")) return name->scalar;
  if (const YamlNode* fisheye = root.Find("fisheye_model")) {
    return fisheye->Flag() ? "equidistant" : "plumb_bob";
  }
  notes.push_back(root.Message("no distortion_model, so plumb_bob is assumed"));
  return "plumb_bob";
}

CameraInfo ReadCameraInfo(const YamlNode& root, std::vector<std::string>& notes) {
  const CameraInfoKeys& keys = *CameraInfoKeysOf(root);
  CameraInfo info{.width = root.At(keys.width).Integer(),
                  .height = root.At(keys.height).Integer(),
                  .distortion_model = ReadDistortionName(root, notes),
                  .d = ReadEntries(root.At(keys.d))};
  ReadRowMajor(root.At(keys.k), 3, info.k);
  // P is for the camera that R has turned, so the one is of no use without the other.
  if (const YamlNode* projection = root.Find(keys.p)) {
    ReadRowMajor(*projection, 3, info.p);
    if (info.p[3] != 0 || info.p[7] != 0 || root.Find(keys.r) != nullptr) {
      ReadRowMajor(root.At(keys.r), 3, info.r);
    }
  }
  if (const YamlNode* binning = root.Find("binning_x")) info.binning_x = binning->Integer();
  if (const YamlNode* binning = root.Find("binning_y")) info.binning_y = binning->Integer();
  if (const YamlNode* roi = root.Find("roi")) {
    info.roi = {roi->At("x_offset").Integer(), roi->At("y_offset").Integer(),
                roi->At("width").Integer(), roi->At("height").Integer()};
  }
  return info;
}

// This key is marvio's: a camera_info describes the raw and the rectified images alike.
bool SaysRectified(const YamlNode& root) {
  const YamlNode* rectified = root.Find("rectified");
  return rectified != nullptr && rectified->Flag();
}

}  // namespace

bool IsCameraInfoFile(const YamlNode& root) { return CameraInfoKeysOf(root) != nullptr; }

CalibrationParts ReadCameraInfoFiles(const std::vector<YamlNode>& files) {
  std::vector<CameraInfo> infos;
  std::vector<std::string> names;
  std::vector<std::string> notes;
  for (const YamlNode& file : files) {
    notes.append_range(file.notes);
    infos.push_back(ReadCameraInfo(file, notes));
    names.push_back(file.file->string());
    if (SaysRectified(file) != SaysRectified(files[0])) {
      file.Fail("'rectified' must be the same in the files of both cameras");
    }
  }
  CalibrationParts parts =
      CalibrationFromCameraInfo(infos, SaysRectified(files[0]), Join(names, ","));
  parts.camera_file = names[0];
  parts.notes.append_range(notes);
  for (std::size_t i = 0; i < parts.cameras.size(); ++i) ReadMaskKeys(files[i], parts.cameras[i]);
  return parts;
}

}  // namespace marvio
