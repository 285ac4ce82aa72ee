#include "marvio/tools/recordings/euroc_folder.h"

#include <algorithm>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/process/parallel.h"
#include "marvio/tools/recordings/aiding_tables.h"
#include "marvio/tools/recordings/image_loader.h"
#include "marvio/tools/recordings/nearby_calibration.h"
#include "marvio/tools/recordings/repair_notes.h"
#include "marvio/tools/recordings/row_repairs.h"
#include "marvio/tools/recordings/stereo_pairing.h"
#include "marvio/tools/recordings/track_stream.h"
#include "marvio/tools/recordings/video/frame_stamps.h"
#include "marvio/tools/recordings/video/video_decoder.h"
#include "marvio/tools/recordings/video/video_files.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

template <class Parser>
auto LoadTable(const FileSource& files, const fs::path& file, Parser parse, Sequence& sequence) {
  sequence.files.push_back(file);
  return parse(files.ReadTable(file), file.string(), sequence.repairs);
}

// Only a camera without a folder of images has one. It lies on the disk, where FFmpeg can read it.
std::optional<fs::path> VideoOfCamera(const FileSource& files, const fs::path& camera) {
  return files.Exists(camera / "data") ? std::nullopt : FindOnlyVideo(camera);
}

// Images come first, so a tracks.csv that lies beside them changes no result.
FrameKind KindOfCamera(const FileSource& files, const fs::path& camera) {
  const bool has_images = files.Exists(camera / "data.csv") &&
                          (files.Exists(camera / "data") || VideoOfCamera(files, camera));
  return !has_images && files.Exists(camera / "tracks.csv") ? FrameKind::kFeatures
                                                            : FrameKind::kImages;
}

// An uncompressed image is best read just before its use, so that it is still in the cache.
int ChooseDecodingThreads(const std::string& image_file) {
  const std::string file = Lowercase(image_file);
  if (file.ends_with(".pgm") || file.ends_with(".ppm") || file.ends_with(".pnm")) return 1;
  return std::min(CoreCount(), 4);
}

// The T_BS in a sensor's sensor.yaml, if there is one. Only the evaluation needs it, and a broken
// calibration can be replaced from the command line, so a fault here does not stop the run.
std::optional<Eigen::Isometry3d> LoadBodyFromSensor(const FileSource& files, const fs::path& sensor,
                                                    Sequence& sequence) {
  const fs::path file = sensor / "sensor.yaml";
  if (!files.Exists(file)) return std::nullopt;
  try {
    const YamlNode root = files.ReadYaml(file);
    sequence.files.push_back(file);
    if (const YamlNode* pose = root.Find("T_BS")) return ReadTransform(*pose);
  } catch (const InputError& error) {
    sequence.notes.push_back(
        fmt::format("{}; the ground truth is compared without this file's T_BS", error.what()));
  }
  return std::nullopt;
}

// The table holds the poses of its own sensor, such as a marker. Without a T_BS that is the IMU.
void LoadTruth(const FileSource& files, const fs::path& sensor, Sequence& sequence) {
  sequence.truth = LoadTable(files, sensor / "data.csv", ParseTruthTable, sequence);
  const auto body_from_sensor = LoadBodyFromSensor(files, sensor, sequence);
  if (!body_from_sensor) return;
  const Eigen::Isometry3d sensor_from_imu =
      body_from_sensor->inverse() * LoadBodyFromSensor(files, sequence.path / "imu0", sequence)
                                        .value_or(Eigen::Isometry3d::Identity());
  const Eigen::Quaterniond turn(sensor_from_imu.linear());
  for (NavState& state : sequence.truth) {
    state.position += state.world_from_imu * sensor_from_imu.translation();
    state.world_from_imu *= turn;
  }
}

// From its T_BS. Unlike the ground truth's, this one changes the estimate, so a fault stops the
// run.
std::optional<Eigen::Vector3d> LoadLeverArm(const FileSource& files, const char* sensor,
                                            Sequence& sequence) {
  const auto body_from = [&](const char* name) -> std::optional<Eigen::Isometry3d> {
    const fs::path file = sequence.path / name / "sensor.yaml";
    if (!files.Exists(file)) return std::nullopt;
    sequence.files.push_back(file);
    const YamlNode root = files.ReadYaml(file);
    const YamlNode* pose = root.Find("T_BS");
    return pose != nullptr ? std::optional(ReadTransform(*pose)) : std::nullopt;
  };
  const std::optional<Eigen::Isometry3d> pose = body_from(sensor);
  if (!pose) return std::nullopt;
  return body_from("imu0").value_or(Eigen::Isometry3d::Identity()).inverse() * pose->translation();
}

void LoadAiding(const FileSource& files, const TopicHints& hints, Sequence& sequence) {
  if (const fs::path file = sequence.path / "gnss0/data.csv";
      hints.wants_fixes && files.Exists(file)) {
    sequence.gnss = LoadTable(files, file, ParseFixTable, sequence);
    sequence.antenna = LoadLeverArm(files, "gnss0", sequence);
  }
  if (const fs::path file = sequence.path / "wheel0/data.csv";
      hints.wants_speeds && files.Exists(file)) {
    sequence.speeds = LoadTable(files, file, ParseSpeedTable, sequence);
    sequence.axle = LoadLeverArm(files, "wheel0", sequence);
  }
}

// The images of one camera, in one of two forms.
struct CameraImages {
  std::vector<std::string> files;
  std::optional<Video> video;
};

class EurocFolder : public Recording {
 public:
  EurocFolder(fs::path sensor_folder, const FileSource& files, TopicHints hints)
      : folder_(std::move(sensor_folder)), files_(files), hints_(std::move(hints)) {}

  [[nodiscard]] fs::path path() const override { return folder_; }
  [[nodiscard]] std::string name() const override { return RootOfSequence(folder_).filename(); }
  [[nodiscard]] int CountCameras() const override {
    return files_.Exists(folder_ / "cam1") ? 2 : 1;
  }
  void CompleteCalibration(int camera_count, CalibrationParts& calibration) const override {
    AddNearbyCalibration(files_, folder_, camera_count, calibration);
  }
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
  const FileSource& files_;
  TopicHints hints_;
  // One of these has an entry for each camera of the index.
  std::vector<CameraImages> images_;
  std::vector<CameraTracks> tracks_;
};

Sequence EurocFolder::ReadIndex(int camera_count) {
  Sequence sequence;
  sequence.path = path();
  sequence.name = name();
  sequence.camera_count = camera_count;
  sequence.imu_source = folder_ / "imu0/data.csv";
  sequence.imu = LoadTable(files_, sequence.imu_source, ParseImuTable, sequence);
  ListFrames(sequence);
  LoadAiding(files_, hints_, sequence);
  for (const char* sensor : {"state_groundtruth_estimate0", "mocap0"}) {
    if (sequence.truth.empty() && files_.Exists(folder_ / sensor / "data.csv")) {
      LoadTruth(files_, folder_ / sensor, sequence);
    }
  }
  NoteRepairs(sequence);
  return sequence;
}

void EurocFolder::ListFrames(Sequence& sequence) {
  images_.clear();
  tracks_.clear();
  sequence.kind = KindOfCamera(files_, folder_ / "cam0");
  std::vector<CameraStamps> cameras;
  for (int camera = 0; camera < sequence.camera_count; ++camera) {
    std::vector<Nanoseconds> stamps = ListShots(camera, sequence);
    cameras.push_back({sequence.files.back(), std::move(stamps)});
  }
  ListFramesOf(cameras, sequence);
}

std::vector<Nanoseconds> EurocFolder::ListShots(int camera, Sequence& sequence) {
  const fs::path folder = CameraFolderIn(folder_, camera);
  const bool has_table = files_.Exists(folder / "data.csv");
  const bool has_tracks = files_.Exists(folder / "tracks.csv");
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
  CameraImages& images = images_.emplace_back();
  if (const auto video = VideoOfCamera(files_, camera)) {
    images.video = ProbeVideo(*video);
    return LoadFrameStamps(*images.video, camera / "data.csv", sequence);
  }
  const std::vector<ImageRow> rows =
      LoadTable(files_, camera / "data.csv", ParseImageTable, sequence);
  const std::string prefix = camera / "data" / "";
  for (const ImageRow& row : rows) images.files.push_back(prefix + row.file);
  return StampsOfRows(rows);
}

std::vector<Nanoseconds> EurocFolder::ListTracks(const fs::path& camera, Sequence& sequence) {
  const fs::path file = camera / "tracks.csv";
  tracks_.push_back({file, LoadTable(files_, file, ParseTrackTable, sequence)});
  return StampsOfRows(tracks_.back().shots);
}

std::unique_ptr<FrameStream> EurocFolder::OpenFrames(std::span<const FrameEntry> frames,
                                                     const Calibration& calibration,
                                                     int threads) const {
  if (!tracks_.empty()) return std::make_unique<TrackStream>(frames, tracks_, calibration);
  std::vector<std::shared_ptr<VideoDecoder>> videos;
  for (const CameraImages& camera : images_) {
    videos.push_back(camera.video ? std::make_shared<VideoDecoder>(*camera.video) : nullptr);
    if (camera.video) threads = 1;  // so that the frames are asked for in order
  }
  const auto decode = [this, videos](std::size_t camera, std::size_t shot, cv::Size size) {
    return videos[camera] ? videos[camera]->Read(shot, size)
                          : files_.ReadImage(images_[camera].files[shot], size);
  };
  if (threads == 0) threads = ChooseDecodingThreads(images_[0].files[0]);
  return std::make_unique<ImageLoader>(frames, decode, calibration, threads);
}

}  // namespace

std::unique_ptr<Recording> OpenEurocFolder(const fs::path& folder, const FileSource& files,
                                           const TopicHints& hints) {
  const fs::path sensors = files.Exists(folder / "mav0") ? folder / "mav0" : folder;
  if (!files.Exists(sensors / "cam0")) {
    throw InputError("{}: not a sequence in EuRoC's layout; it has no mav0/cam0 or cam0",
                     folder.string());
  }
  return std::make_unique<EurocFolder>(sensors, files, hints);
}

}  // namespace marvio
