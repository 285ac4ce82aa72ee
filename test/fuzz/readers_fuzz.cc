// A libFuzzer target for the YAML and CSV readers; ./run builds and runs it. Any input must be
// refused with an InputError, or give values that keep the readers' promises.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "marvio/config/config.h"
#include "marvio/config/input_error.h"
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

void FuzzYaml(const std::string& text) {
  // A VINS config names other files. Keep it to those beside the seeds.
  if (text.find("_calib") != std::string::npos && text.find_first_of("/\\") != std::string::npos) {
    return;
  }
  UnlessRefused([&] {
    const YamlNode root = ParseYaml(text, "seeds/input.yaml");
    UnlessRefused([&] { FormatConfig(ReadConfig(root), false); });
    for (const CalibratedCamera& each : ReadCalibration({root}).cameras) {
      Require(each.camera.imu_from_camera.linear().isUnitary(1e-12));
    }
  });
}

}  // namespace
}  // namespace marvio

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  marvio::FuzzTable(text, marvio::ParseImuTable);
  marvio::FuzzTable(text, marvio::ParseImageTable);
  marvio::FuzzTable(text, marvio::ParseTruthTable);
  marvio::FuzzTable(text, marvio::ParseTrackTable);
  marvio::FuzzYaml(text);
  return 0;
}
