#include "marvio/tools/recordings/euroc_folder.h"

#include <algorithm>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/process/parallel.h"
#include "marvio/tools/recordings/image_loader.h"
#include "marvio/tools/recordings/stereo_pairing.h"
#include "marvio/tools/recordings/track_stream.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxTableMebibytes = 2048;

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

template <class Parser>
auto LoadTable(const fs::path& file, Parser parse, Sequence& sequence) {
  sequence.files.push_back(file);
  return parse(ReadTextFile(file, kMaxTableMebibytes), file.string(), sequence.repairs);
}

template <class Row>
std::vector<Nanoseconds> StampsOfRows(const std::vector<Row>& rows) {
  std::vector<Nanoseconds> stamps(rows.size());
  std::ranges::transform(rows, stamps.begin(), &Row::stamp);
  return stamps;
}

fs::path CameraFolderIn(const fs::path& sensor_folder, int camera) {
  return sensor_folder / fmt::format("cam{}", camera);
}

// Images come first, so a tracks.csv that lies beside them changes no result.
FrameKind KindOfCamera(const fs::path& camera) {
  const bool has_images = Exists(camera / "data.csv") && Exists(camera / "data");
  return !has_images && Exists(camera / "tracks.csv") ? FrameKind::kFeatures : FrameKind::kImages;
}

// An uncompressed image is best read just before its use, so that it is still in the cache.
int ChooseDecodingThreads(const std::string& image_file) {
  const std::string file = Lowercase(image_file);
  if (file.ends_with(".pgm") || file.ends_with(".ppm") || file.ends_with(".pnm")) return 1;
  return std::min(CoreCount(), 4);
}

// The T_BS in a sensor's sensor.yaml, if there is one. Only the evaluation needs it, and a broken
// calibration can be replaced from the command line, so a fault here does not stop the run.
std::optional<Eigen::Isometry3d> LoadBodyFromSensor(const fs::path& sensor, Sequence& sequence) {
  const fs::path file = sensor / "sensor.yaml";
  if (!Exists(file)) return std::nullopt;
  try {
    const YamlNode root = ReadYamlFile(file);
    sequence.files.push_back(file);
    if (const YamlNode* pose = root.Find("T_BS")) return ReadTransform(*pose);
  } catch (const InputError& error) {
    sequence.notes.push_back(
        fmt::format("{}; the ground truth is compared without this file's T_BS", error.what()));
  }
  return std::nullopt;
}

// The table holds the poses of its own sensor, such as a marker. Without a T_BS that is the IMU.
void LoadTruth(const fs::path& sensor, Sequence& sequence) {
  sequence.truth = LoadTable(sensor / "data.csv", ParseTruthTable, sequence);
  const auto body_from_sensor = LoadBodyFromSensor(sensor, sequence);
  if (!body_from_sensor) return;
  const Eigen::Isometry3d sensor_from_imu =
      body_from_sensor->inverse() *
      LoadBodyFromSensor(sequence.path / "imu0", sequence).value_or(Eigen::Isometry3d::Identity());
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
    const fs::path file = CameraFolderIn(sensor_folder, i) / "sensor.yaml";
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

class EurocFolder : public Recording {
 public:
  explicit EurocFolder(fs::path sensor_folder) : folder_(std::move(sensor_folder)) {}

  [[nodiscard]] fs::path path() const override { return folder_; }
  [[nodiscard]] std::string name() const override { return RootOf(folder_).filename().string(); }
  [[nodiscard]] int CountCameras() const override { return Exists(folder_ / "cam1") ? 2 : 1; }
  void CompleteCalibration(int camera_count, CalibrationParts& calibration) const override;
  Sequence ReadIndex(int camera_count) override;
  [[nodiscard]] std::unique_ptr<FrameStream> OpenFrames(std::span<const FrameEntry> frames,
                                                        const Calibration& calibration,
                                                        int threads) const override;

 private:
  void ListFrames(Sequence& sequence);
  // These return the stamps of the camera's shots.
  std::vector<Nanoseconds> ListShots(int camera, Sequence& sequence);
  std::vector<Nanoseconds> ListImages(const fs::path& camera, Sequence& sequence);
  std::vector<Nanoseconds> ListTracks(const fs::path& camera, Sequence& sequence);

  fs::path folder_;  // the one that holds cam0 and imu0
  // One of these has an entry for each camera of the index.
  std::vector<std::vector<std::string>> image_files_;
  std::vector<CameraTracks> tracks_;
};

void EurocFolder::CompleteCalibration(int camera_count, CalibrationParts& calibration) const {
  if (calibration.cameras.empty()) {
    calibration.FillFrom(LoadCalibration(CameraFilesBesideData(folder_, camera_count)));
  }
  if (calibration.imu_noise) return;
  const auto file = FirstThatExists(
      folder_, {"imu0/sensor.yaml", "imu.yaml", "kalibr_imu_chain.yaml", "dso/imu_config.yaml"});
  if (file) calibration.FillFrom(LoadCalibration({*file}));
}

Sequence EurocFolder::ReadIndex(int camera_count) {
  Sequence sequence;
  sequence.path = path();
  sequence.name = name();
  sequence.camera_count = camera_count;
  sequence.imu_source = folder_ / "imu0/data.csv";
  sequence.imu = LoadTable(sequence.imu_source, ParseImuTable, sequence);
  ListFrames(sequence);
  for (const char* sensor : {"state_groundtruth_estimate0", "mocap0"}) {
    if (sequence.truth.empty() && Exists(folder_ / sensor / "data.csv")) {
      LoadTruth(folder_ / sensor, sequence);
    }
  }
  if (sequence.repairs.imu_packet_size > 0) {
    sequence.notes.push_back(fmt::format(
        "{}: the samples are stamped on arrival, in packets of about {}, and get even stamps",
        sequence.imu_source, sequence.repairs.imu_packet_size));
  }
  for (const std::string& place : sequence.repairs.cut_off) {
    sequence.notes.push_back(place + ": the last row is cut off, and is left out");
  }
  return sequence;
}

void EurocFolder::ListFrames(Sequence& sequence) {
  image_files_.clear();
  tracks_.clear();
  sequence.kind = KindOfCamera(folder_ / "cam0");
  const std::vector<Nanoseconds> left = ListShots(0, sequence);
  sequence.frame_source = sequence.files.back();
  if (sequence.camera_count == 1) {
    for (std::size_t i = 0; i < left.size(); ++i) sequence.frames.push_back({left[i], {i}});
    return;
  }
  const std::vector<Nanoseconds> right = ListShots(1, sequence);
  for (const auto& pair : PairStereoImages(left, right, sequence.files.back(), sequence.notes)) {
    sequence.frames.push_back({pair.stamp, {pair.left, pair.right}});
  }
}

std::vector<Nanoseconds> EurocFolder::ListShots(int camera, Sequence& sequence) {
  const fs::path folder = CameraFolderIn(folder_, camera);
  const bool has_table = Exists(folder / "data.csv");
  const bool has_tracks = Exists(folder / "tracks.csv");
  if (!has_table && !has_tracks) {
    throw InputError("{}: has neither data.csv, which lists images, nor tracks.csv",
                     folder.string());
  }
  const bool wants_images = sequence.kind == FrameKind::kImages;
  if (wants_images ? !has_table : !has_tracks) {
    throw InputError(
        "{}: one camera has images and the other tracks.csv; give both the same, or cameras=mono",
        folder_.string());
  }
  if (wants_images && has_tracks) {
    sequence.notes.push_back(folder.string() +
                             ": the images are used; move data.csv away to use tracks.csv");
  }
  return wants_images ? ListImages(folder, sequence) : ListTracks(folder, sequence);
}

std::vector<Nanoseconds> EurocFolder::ListImages(const fs::path& camera, Sequence& sequence) {
  const std::vector<ImageRow> rows = LoadTable(camera / "data.csv", ParseImageTable, sequence);
  const std::string prefix = camera / "data" / "";
  std::vector<std::string>& files = image_files_.emplace_back();
  for (const ImageRow& row : rows) files.push_back(prefix + row.file);
  return StampsOfRows(rows);
}

std::vector<Nanoseconds> EurocFolder::ListTracks(const fs::path& camera, Sequence& sequence) {
  const fs::path file = camera / "tracks.csv";
  tracks_.push_back({file, LoadTable(file, ParseTrackTable, sequence)});
  return StampsOfRows(tracks_.back().shots);
}

std::unique_ptr<FrameStream> EurocFolder::OpenFrames(std::span<const FrameEntry> frames,
                                                     const Calibration& calibration,
                                                     int threads) const {
  if (!tracks_.empty()) return std::make_unique<TrackStream>(frames, tracks_, calibration);
  const auto decode = [this](std::size_t camera, std::size_t shot, cv::Size size) {
    return ReadGrayImage(image_files_[camera][shot], size);
  };
  if (threads == 0) threads = ChooseDecodingThreads(image_files_[0][0]);
  return std::make_unique<ImageLoader>(frames, decode, calibration, threads);
}

}  // namespace

std::unique_ptr<Recording> OpenEurocFolder(const fs::path& folder) {
  const fs::path sensors = Exists(folder / "mav0") ? folder / "mav0" : folder;
  if (!Exists(sensors / "cam0")) {
    throw InputError("{}: not a sequence in EuRoC's layout; it has no mav0/cam0 or cam0",
                     folder.string());
  }
  return std::make_unique<EurocFolder>(sensors);
}

}  // namespace marvio
