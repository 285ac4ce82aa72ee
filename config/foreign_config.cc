#include "marvio/config/foreign_config.h"

#include <vector>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/input_error.h"
#include "marvio/config/option_table.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

struct ForeignOption {
  const YamlNode* entry;  // null if the file does not have it
  std::string_view key;   // marvio's
  int shared_by = 1;      // so many cameras, where the entry counts features
};

// OpenVINS divides num_pts among its cameras.
std::vector<ForeignOption> OpenVinsOptions(const YamlNode& root) {
  const YamlNode* cameras = root.Find("max_cameras");
  return {
      {root.Find("gravity_mag"), "imu.gravity"},
      {root.Find("num_pts"), "tracker.max_features", cameras != nullptr ? cameras->Integer() : 1},
      {root.Find("calib_cam_extrinsics"), "online_calibration.extrinsics"},
      {root.Find("calib_cam_intrinsics"), "online_calibration.intrinsics"},
      {root.Find("calib_cam_timeoffset"), "online_calibration.time_offset"},
      {root.Find("calib_imu_intrinsics"), "online_calibration.imu_scale"}};
}

std::vector<ForeignOption> OkvisOptions(const YamlNode& root) {
  const YamlNode* entry = &root;
  for (const char* key : {"camera_parameters", "online_calibration", "do_extrinsics"}) {
    if (entry != nullptr) entry = entry->Find(key);
  }
  return {{OkvisImuSection(root).Find("g"), "imu.gravity"},
          {entry, "online_calibration.extrinsics"}};
}

void ApplyForeignOptions(const YamlNode& root, const std::vector<ForeignOption>& options,
                         Config& config) {
  std::vector<std::string> applied;
  for (const auto& [entry, key, shared_by] : options) {
    if (entry == nullptr) continue;
    SetCounterpart(*entry, key,
                   shared_by == 1 ? entry->Text() : std::to_string(entry->Integer() / shared_by),
                   config);
    applied.push_back(entry->key);
  }
  config.notes.push_back(fmt::format("{}: only the calibration is taken from this file{}{}",
                                     root.file->string(), applied.empty() ? "" : ", with ",
                                     Join(applied, ", ")));
}

}  // namespace

std::optional<Config> ReadForeignConfig(const YamlNode& root) {
  Config config;
  std::vector<ForeignOption> options;
  if (IsOpenVinsFile(root)) {
    config = ConfigForRig(ReadOpenVinsFile(root));
    options = OpenVinsOptions(root);
  } else if (IsOkvisFile(root)) {
    config = ConfigForRig(ReadOkvisFile(root));
    options = OkvisOptions(root);
  } else if (IsOrbSlamFile(root)) {
    config = ConfigForRig(ReadOrbSlamFile(root));
  } else {
    return std::nullopt;
  }
  ApplyForeignOptions(root, options, config);
  return config;
}

Config ConfigForRig(CalibrationParts calibration) {
  Config config;
  config.cameras = calibration.cameras.size() == 1 ? CameraUse::kMono : CameraUse::kStereo;
  config.calibration = std::move(calibration);
  return config;
}

void SetCounterpart(const YamlNode& entry, std::string_view key, const std::string& value,
                    Config& config) {
  try {
    OptionTable(config).Set(key, value);
  } catch (const InputError& error) {
    entry.Fail(error.what());
  }
}

}  // namespace marvio
