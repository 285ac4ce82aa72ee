#include "marvio/tools/recordings/nearby_calibration.h"

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> FirstThatExists(const FileSource& files, const fs::path& data_folder,
                                        std::initializer_list<const char*> names) {
  for (const char* name : names) {
    for (const fs::path& folder : {data_folder, RootOfSequence(data_folder)}) {
      if (files.Exists(folder / name)) return folder / name;
    }
  }
  return std::nullopt;
}

std::vector<YamlNode> ReadCameraFiles(const FileSource& files, const fs::path& data_folder,
                                      int camera_count) {
  std::vector<YamlNode> roots;
  for (int i = 0; i < camera_count; ++i) {
    const fs::path file = CameraFolderIn(data_folder, i) / "sensor.yaml";
    if (!files.Exists(file)) break;
    roots.push_back(files.ReadYaml(file));
  }
  if (!roots.empty()) {
    // It places the IMU in the body frame, to which the cameras' files refer.
    const fs::path imu = data_folder / "imu0/sensor.yaml";
    if (files.Exists(imu)) roots.push_back(files.ReadYaml(imu));
    return roots;
  }
  const auto chain = FirstThatExists(
      files, data_folder,
      {"camchain-imucam.yaml", "camchain.yaml", "kalibr_imucam_chain.yaml", "dso/camchain.yaml"});
  if (!chain) {
    throw InputError("{}: no cam0/sensor.yaml or camchain-imucam.yaml; give --calibration FILE",
                     data_folder.string());
  }
  return {files.ReadYaml(*chain)};
}

}  // namespace

fs::path CameraFolderIn(const fs::path& data_folder, int camera) {
  return data_folder / fmt::format("cam{}", camera);
}

fs::path RootOfSequence(const fs::path& data_folder) {
  const fs::path folder = (fs::absolute(data_folder) / "").lexically_normal().parent_path();
  return folder.filename() == "mav0" ? folder.parent_path() : folder;
}

void AddNearbyCalibration(const FileSource& files, const fs::path& data_folder, int camera_count,
                          CalibrationParts& calibration) {
  if (calibration.cameras.empty()) {
    calibration.FillFrom(ReadCalibration(ReadCameraFiles(files, data_folder, camera_count)));
  }
  if (calibration.imu_noise) return;
  const auto file = FirstThatExists(
      files, data_folder,
      {"imu0/sensor.yaml", "imu.yaml", "kalibr_imu_chain.yaml", "dso/imu_config.yaml"});
  if (file) calibration.FillFrom(ReadCalibration({files.ReadYaml(*file)}));
}

}  // namespace marvio
