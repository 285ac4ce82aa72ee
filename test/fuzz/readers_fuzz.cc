// A libFuzzer target for the YAML and CSV readers; ./run builds and runs it. Any input must be
// refused with an InputError, or give values that keep the readers' promises.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "marvio/config/config.h"
#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/aiding_tables.h"
#include "marvio/tools/recordings/tables.h"

namespace marvio {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

template <class Read>
void UnlessRefused(Read read) {
  try {
    read();
  } catch (const InputError&) {
  }
}

template <class Parser>
void FuzzTable(const std::string& text, Parser parse) {
  UnlessRefused([&] {
    RowRepairs repairs;
    const auto rows = parse(text, "data.csv", repairs);
    const auto is_disordered = [](const auto& a, const auto& b) { return a.stamp >= b.stamp; };
    Require(std::adjacent_find(rows.begin(), rows.end(), is_disordered) == rows.end());
  });
}

constexpr const char* kLeftCameraInfo =
    "{width: 64, height: 48, distortion_model: plumb_bob, D: [], K: [50,0,32, 0,50,24, 0,0,1]}";

void RequireUsable(const CalibrationParts& parts) {
  for (const CalibratedCamera& each : parts.cameras) {
    Require(each.camera.imu_from_camera.linear().isUnitary(1e-12));
    Require(each.camera.imu_from_camera.translation().allFinite());
    Require(MakeCamera(each.camera.intrinsics) != nullptr);
  }
}

void FuzzYaml(const std::string& text) {
  // A VINS or OpenVINS config names other files. Keep it to those beside the seeds.
  const bool names_files = text.contains("0_calib") || text.contains("relative_config");
  if (names_files && text.find_first_of("/\\") != std::string::npos) return;
  UnlessRefused([&] {
    const YamlNode root = ParseYaml(text, "seeds/input.yaml");
    UnlessRefused([&] { FormatConfig(ReadConfig(root), false); });
    RequireUsable(ReadCalibration({root}));
    // The second of two camera_info files is placed on the first.
    RequireUsable(ReadCalibration({ParseYaml(kLeftCameraInfo, "seeds/left.yaml"), root}));
  });
}

}  // namespace
}  // namespace marvio

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  marvio::FuzzTable(text, marvio::ParseImuTable);
  marvio::FuzzTable(text, marvio::ParseImageTable);
  marvio::FuzzTable(text, marvio::ParseTruthTable);
  marvio::FuzzTable(text, marvio::ParseTruthOfEitherForm);
  marvio::FuzzTable(text, marvio::ParseTrackTable);
  marvio::FuzzTable(text, marvio::ParseSpeedTable);
  marvio::FuzzTable(text, [](auto&&... all) { return marvio::ParseFixTable(all...).fixes; });
  marvio::FuzzYaml(text);
  return 0;
}
