#include "marvio/config/vins_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/foreign_config.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

struct Counterpart {
  std::string_view vins_key;
  std::string_view key;
};

constexpr auto kCounterparts = std::to_array<Counterpart>({
    {"max_cnt", "tracker.max_features"},
    {"keyframe_parallax", "keyframes.parallax"},
    {"g_norm", "imu.gravity"},
    {"estimate_extrinsic", "online_calibration.extrinsics"},
    {"estimate_td", "online_calibration.time_offset"},
});

// What ReadVinsFile() reads or speaks of.
constexpr auto kVinsCalibrationKeys = std::to_array<std::string_view>({
    "imu",
    "num_of_cam",
    "cam0_calib",
    "cam1_calib",
    "body_T_cam0",
    "body_T_cam1",
    "model_type",
    "image_width",
    "image_height",
    "distortion_parameters",
    "projection_parameters",
    "mirror_parameters",
    "extrinsicRotation",
    "extrinsicTranslation",
    "acc_n",
    "gyr_n",
    "acc_w",
    "gyr_w",
    "td",
    "rolling_shutter",
    "rolling_shutter_tr",
    "fisheye",
    "mask",
    "mask_hides",
});

// VINS measures parallax in the pixels of an imagined camera with this focal length.
constexpr double kVinsFocalLength = 460;

void ApplyCounterpart(const YamlNode& entry, std::string_view key, Config& config) {
  double value = entry.Number();
  if (entry.key == "estimate_extrinsic" && value == 2) value = 1;  // from no first guess
  if (entry.key == "keyframe_parallax") {
    const CameraIntrinsics& lens = config.calibration.cameras[0].camera.intrinsics;
    value *= MakeCamera(lens)->FocalLength() / kVinsFocalLength;
  }
  SetCounterpart(entry, key, fmt::format("{}", value), config);
}

}  // namespace

Config ReadVinsConfig(const YamlNode& root) {
  Config config = ConfigForRig(ReadVinsFile(root));
  std::vector<std::string> unused;
  for (const YamlNode& entry : root.children) {
    const auto* counterpart = std::find_if(kCounterparts.begin(), kCounterparts.end(),
                                           [&](auto each) { return each.vins_key == entry.key; });
    if (counterpart != kCounterparts.end()) {
      ApplyCounterpart(entry, counterpart->key, config);
    } else if (entry.key == "loop_closure" && entry.Integer() != 0) {
      config.notes.push_back(entry.Message("not taken over; give map.enabled=true to close loops"));
    } else if (std::count(kVinsCalibrationKeys.begin(), kVinsCalibrationKeys.end(), entry.key) ==
               0) {
      unused.push_back(entry.key);
    }
  }
  if (!unused.empty()) {
    config.notes.push_back(
        fmt::format("{}: these keys have no effect: {}", root.file->string(), Join(unused, ", ")));
  }
  return config;
}

}  // namespace marvio
