#include "marvio/tools/recordings/sequence.h"

#include <algorithm>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/stereo_pairing.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxTableMebibytes = 2048;

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

template <class Parser>
auto LoadTable(const fs::path& sensor, Parser parse, Sequence& sequence) {
  const fs::path file = sequence.tables.emplace_back(sensor / "data.csv");
  return parse(ReadTextFile(file, kMaxTableMebibytes), file.string(), sequence.repairs);
}

struct CameraImages {
  std::vector<Nanoseconds> stamps;
  std::vector<std::string> paths;
};

CameraImages LoadCameraTable(const fs::path& sensor, Sequence& sequence) {
  const std::string prefix = (sensor / "data" / "").string();
  CameraImages images;
  for (const ImageRow& row : LoadTable(sensor, ParseImageTable, sequence)) {
    images.stamps.push_back(row.stamp);
    images.paths.push_back(prefix + row.file);
  }
  return images;
}

void LoadFrames(Sequence& sequence) {
  CameraImages left = LoadCameraTable(sequence.folder / "cam0", sequence);
  if (sequence.camera_count == 1) {
    for (std::size_t i = 0; i < left.stamps.size(); ++i) {
      sequence.frames.push_back({left.stamps[i], {std::move(left.paths[i]), ""}});
    }
    return;
  }
  CameraImages right = LoadCameraTable(sequence.folder / "cam1", sequence);
  const std::string table = sequence.tables.back().string();
  for (const auto& pair : PairStereoImages(left.stamps, right.stamps, table, sequence.notes)) {
    sequence.frames.push_back({pair.stamp,
                               {pair.left ? std::move(left.paths[*pair.left]) : "",
                                pair.right ? std::move(right.paths[*pair.right]) : ""}});
  }
}

// The T_BS in a sensor's sensor.yaml, if there is one. Only the evaluation needs it, and a broken
// calibration can be replaced from the command line, so a fault here does not stop the run.
std::optional<Eigen::Isometry3d> LoadBodyFromSensor(const fs::path& sensor, Sequence& sequence) {
  const fs::path file = sensor / "sensor.yaml";
  if (!Exists(file)) return std::nullopt;
  try {
    const YamlNode root = ReadYamlFile(file);
    sequence.tables.push_back(file);
    if (const YamlNode* pose = root.Find("T_BS")) return ReadTransform(*pose);
  } catch (const InputError& error) {
    sequence.notes.push_back(
        fmt::format("{}; the ground truth is compared without this file's T_BS", error.what()));
  }
  return std::nullopt;
}

// The table holds the poses of its own sensor, such as a marker. Without a T_BS that is the IMU.
void LoadTruth(const fs::path& sensor, Sequence& sequence) {
  sequence.truth = LoadTable(sensor, ParseTruthTable, sequence);
  const auto body_from_sensor = LoadBodyFromSensor(sensor, sequence);
  if (!body_from_sensor) return;
  const Eigen::Isometry3d sensor_from_imu =
      body_from_sensor->inverse() * LoadBodyFromSensor(sequence.folder / "imu0", sequence)
                                        .value_or(Eigen::Isometry3d::Identity());
  const Eigen::Quaterniond turn(sensor_from_imu.linear());
  for (NavState& state : sequence.truth) {
    state.position += state.world_from_imu * sensor_from_imu.translation();
    state.world_from_imu *= turn;
  }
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
  LoadFrames(sequence);
  for (const char* sensor : {"state_groundtruth_estimate0", "mocap0"}) {
    if (sequence.truth.empty() && Exists(sensor_folder / sensor / "data.csv")) {
      LoadTruth(sensor_folder / sensor, sequence);
    }
  }
  for (const std::string& place : sequence.repairs.cut_off) {
    sequence.notes.push_back(place + ": the last row is cut off, and is left out");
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
