// OpenVINS's estimator_config.yaml. It names two files in Kalibr's form, and masks that are white
// where no feature may lie. With downsample_cameras, OpenVINS halves the images and the lens
// itself, so the files still describe the recorded images.

#include <fmt/core.h>

#include <algorithm>

#include "marvio/config/calibration/calibration_formats.h"

namespace marvio {
namespace {

CalibrationParts ReadOpenVinsCameras(const YamlNode& root) {
  const YamlNode& chain = root.At("relative_config_imucam");
  CalibrationParts parts = ReadKalibrFile(ReadNamedFile(chain));
  if (parts.cameras.empty()) chain.Fail("that file has no cam0");
  if (const YamlNode* count = root.Find("max_cameras")) {
    if (count->Integer() < 1) count->Fail("must be at least 1");
    const int wanted = std::min(count->Integer(), kMaxCameras);
    if (wanted > std::ssize(parts.cameras)) count->Fail(chain.scalar + " has only one camera");
    parts.cameras.resize(wanted);
  }
  const YamlNode* use_mask = root.Find("use_mask");
  if (use_mask == nullptr || !use_mask->Flag()) return parts;
  for (std::size_t i = 0; i < parts.cameras.size(); ++i) {
    parts.cameras[i].mask_file = root.At(fmt::format("mask{}", i)).Path();
    parts.cameras[i].mask_hides = MaskColor::kWhite;
  }
  return parts;
}

}  // namespace

bool IsOpenVinsFile(const YamlNode& root) {
  return root.Find("relative_config_imucam") != nullptr ||
         root.Find("relative_config_imu") != nullptr;
}

CalibrationParts ReadOpenVinsFile(const YamlNode& root) {
  CalibrationParts parts = ReadOpenVinsCameras(root);
  const YamlNode& imu_file = root.At("relative_config_imu");
  const CalibrationParts imu = ReadKalibrFile(ReadNamedFile(imu_file));
  if (!imu.imu_noise) imu_file.Fail("that file has no imu0");
  parts.imu_noise.reset();  // Each file counts only for its own part.
  parts.FillFrom(imu);
  parts.notes.append_range(root.notes);
  return parts;
}

}  // namespace marvio
