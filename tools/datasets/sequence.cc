#include "marvio/tools/datasets/sequence.h"

#include <algorithm>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxTableMebibytes = 2048;
// Images of two cameras whose stamps are this close belong to one frame.
constexpr Nanoseconds kPairingTolerance = 1'000'000;

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

template <class Parser>
auto LoadTable(const fs::path& sensor, Parser parse, Sequence& sequence) {
  const fs::path file = sequence.tables.emplace_back(sensor / "data.csv");
  return parse(ReadTextFile(file, kMaxTableMebibytes), file.string(), sequence.repairs);
}

// Returns how many of the images joined a frame that was there.
int AddCamera(int camera, Sequence& sequence) {
  const fs::path sensor = sequence.folder / fmt::format("cam{}", camera);
  const std::string prefix = (sensor / "data" / "").string();
  std::vector<FrameFiles> merged;
  auto frame = sequence.frames.begin();
  int paired = 0;
  for (const ImageRow& row : LoadTable(sensor, ParseImageTable, sequence)) {
    while (frame != sequence.frames.end() && frame->stamp < row.stamp - kPairingTolerance) {
      merged.push_back(std::move(*frame++));
    }
    if (frame != sequence.frames.end() && frame->stamp <= row.stamp + kPairingTolerance) {
      merged.push_back(std::move(*frame++));
      ++paired;
    } else if (merged.empty() || row.stamp > merged.back().stamp) {
      merged.push_back({row.stamp, {}});
    }
    merged.back().images[camera] = prefix + row.file;
  }
  merged.insert(merged.end(), frame, sequence.frames.end());
  sequence.frames = std::move(merged);
  return paired;
}

// The folder above mav0, if there is one of that name.
fs::path RootOf(const fs::path& sensor_folder) {
  const fs::path folder = (fs::absolute(sensor_folder) / "").lexically_normal().parent_path();
  return folder.filename() == "mav0" ? folder.parent_path() : folder;
}

std::optional<fs::path> FirstThatExists(const fs::path& sensor_folder,
                                        std::initializer_list<const char*> names) {
  for (const char* name : names) {
    for (const fs::path& folder : {sensor_folder, RootOf(sensor_folder)}) {
      if (Exists(folder / name)) return folder / name;
    }
  }
  return std::nullopt;
}

std::vector<fs::path> CameraFilesBesideData(const fs::path& sensor_folder, int camera_count) {
  std::vector<fs::path> files;
  for (int i = 0; i < camera_count; ++i) {
    const fs::path file = sensor_folder / fmt::format("cam{}", i) / "sensor.yaml";
    if (!Exists(file)) break;
    files.push_back(file);
  }
  if (!files.empty()) {
    // It places the IMU in the body frame, to which the cameras' files refer.
    const fs::path imu = sensor_folder / "imu0/sensor.yaml";
    if (Exists(imu)) files.push_back(imu);
    return files;
  }
  const auto chain = FirstThatExists(
      sensor_folder,
      {"camchain-imucam.yaml", "camchain.yaml", "kalibr_imucam_chain.yaml", "dso/camchain.yaml"});
  if (!chain) {
    throw InputError("{}: no cam0/sensor.yaml or camchain-imucam.yaml; give --calibration FILE",
                     sensor_folder.string());
  }
  return {*chain};
}

}  // namespace

fs::path FindSensorFolder(const fs::path& sequence) {
  const std::string name = sequence.string();
  if (!Exists(sequence)) throw InputError("{}: no such folder", name);
  if (!fs::is_directory(sequence)) {
    const std::string type = Lowercase(sequence.extension().string());
    const bool is_archive = type == ".zip" || type == ".tar" || type == ".gz" || type == ".tgz";
    throw InputError("{}: {}", name,
                     is_archive ? "this is an archive; unpack it first"
                                : "expected a folder in EuRoC's layout, not a file");
  }
  fs::path folder = sequence;
  if (Exists(folder / "mav0")) folder /= "mav0";
  if (!Exists(folder / "cam0")) {
    throw InputError("{}: not a sequence in EuRoC's layout; it has no mav0/cam0 or cam0", name);
  }
  return folder;
}

std::string SequenceName(const fs::path& sensor_folder) {
  return RootOf(sensor_folder).filename().string();
}

int CountCameraFolders(const fs::path& sensor_folder) {
  return Exists(sensor_folder / "cam1") ? 2 : 1;
}

Sequence LoadSequence(const fs::path& sensor_folder, int camera_count) {
  Sequence sequence;
  sequence.folder = sensor_folder;
  sequence.camera_count = camera_count;
  sequence.imu = LoadTable(sensor_folder / "imu0", ParseImuTable, sequence);
  AddCamera(0, sequence);
  const int left_images = static_cast<int>(sequence.frames.size());
  if (camera_count == 2) {
    const int paired = AddCamera(1, sequence);
    const int right_images = static_cast<int>(sequence.frames.size()) - left_images + paired;
    if (2 * paired < std::min(left_images, right_images)) {
      throw InputError(
          "{}: only {} images of cam1 are within 1 ms of one of cam0, so the cameras are on "
          "different clocks or units; synchronize them or give cameras=mono",
          (sensor_folder / "cam1/data.csv").string(), paired);
    }
  }
  for (const char* sensor : {"state_groundtruth_estimate0", "mocap0"}) {
    if (sequence.truth.empty() && Exists(sensor_folder / sensor / "data.csv")) {
      sequence.truth = LoadTable(sensor_folder / sensor, ParseTruthTable, sequence);
    }
  }
  return sequence;
}

void AddCalibrationBesideData(const fs::path& sensor_folder, int camera_count,
                              CalibrationParts& calibration) {
  if (calibration.cameras.empty()) {
    calibration.FillFrom(LoadCalibration(CameraFilesBesideData(sensor_folder, camera_count)));
  }
  if (calibration.imu_noise) return;
  const auto file = FirstThatExists(
      sensor_folder,
      {"imu0/sensor.yaml", "imu.yaml", "kalibr_imu_chain.yaml", "dso/imu_config.yaml"});
  if (file) calibration.FillFrom(LoadCalibration({*file}));
}

}  // namespace marvio
