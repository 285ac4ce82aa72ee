#include "marvio/tools/recordings/bag/bag_recording.h"

#include <algorithm>
#include <ranges>

#include "marvio/config/input_error.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/process/parallel.h"
#include "marvio/tools/recordings/bag/image_message.h"
#include "marvio/tools/recordings/bag/message_loader.h"
#include "marvio/tools/recordings/bag/topic_choice.h"
#include "marvio/tools/recordings/image_loader.h"
#include "marvio/tools/recordings/repair_notes.h"
#include "marvio/tools/recordings/row_repairs.h"
#include "marvio/tools/recordings/split_imu.h"
#include "marvio/tools/recordings/stereo_pairing.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

// ROS 2 writes it when it closes a recording. It tells nothing that the files themselves do not.
constexpr const char* kBagMetadata = "metadata.yaml";

// In the order of their numbers, so that "_10" follows "_9".
std::vector<fs::path> BagFilesIn(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path& file = entry.path();
    // ROS 2 deletes a file once it has compressed it, so one that has both names was cut short.
    const bool is_unfinished_copy =
        file.extension() == ".zstd" && exists(fs::path(file).replace_extension(), error);
    if (IsBagFile(file) && !is_unfinished_copy) files.push_back(file);
  }
  std::ranges::sort(files, {}, [](const fs::path& file) {
    const std::string name = file.filename();
    return std::pair(name.find('.'), name);
  });
  return files;
}

// A driver may leave the stamp at zero until it has a clock, while a simulator's time begins there.
template <class Row>
std::vector<Row> StampedRows(std::vector<Row> rows, const std::string& source, Sequence& sequence) {
  const Nanoseconds typical = Median(StampsOfRows(rows));
  if (rows.size() > 1 && typical == 0) {
    throw InputError("{}: the stamps in its headers are zero; make its driver set them", source);
  }
  const std::size_t unstamped = std::erase_if(
      rows, [&](const Row& row) { return row.stamp == 0 && typical > ToNanoseconds(86400); });
  if (unstamped > 0) {
    sequence.notes.push_back(
        fmt::format("{}: {} messages with a stamp of zero are left out", source, unstamped));
  }
  SortByStamp(rows, sequence.repairs);
  return rows;
}

class BagRecording : public Recording {
 public:
  BagRecording(fs::path path, std::vector<fs::path> files, TopicHints hints)
      : path_(std::move(path)), files_(std::move(files)), hints_(std::move(hints)) {}

  [[nodiscard]] fs::path path() const override { return path_; }
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::vector<TopicListing> ListTopics() const override;
  [[nodiscard]] int CountCameras() const override { return std::ssize(topics().cameras); }
  void CompleteCalibration(int camera_count, CalibrationParts& calibration) const override;
  Sequence ReadIndex(int camera_count) override;
  [[nodiscard]] std::unique_ptr<FrameStream> OpenFrames(std::span<const FrameEntry> frames,
                                                        const Calibration& calibration,
                                                        int threads) const override;

 private:
  // The first call of either scans the files.
  const BagIndex& index() const;
  const TopicChoice& topics() const;

  [[nodiscard]] std::string SourceOf(const BagTopic& topic) const {
    return fmt::format("{}, {}", path_.string(), topic.name);
  }
  // The topic's source, after a note on any messages that could not be read.
  std::string Use(const BagTopic& topic, Sequence& sequence) const;
  void ReadImu(Sequence& sequence) const;
  void ReadFrames(Sequence& sequence);
  void ReadTruth(const BagTopic& topic, Sequence& sequence) const;
  template <class Row>
  std::vector<Row> ReadRows(const BagTopic& topic, const std::vector<Row>& rows,
                            Sequence& sequence) const {
    const std::string source = Use(topic, sequence);
    std::vector<Row> sorted = StampedRows(rows, source, sequence);
    DropRepeatedStamps(sorted, source, sequence.repairs);
    return sorted;
  }

  fs::path path_;
  std::vector<fs::path> files_;
  TopicHints hints_;
  mutable std::optional<BagIndex> index_;
  mutable std::optional<TopicChoice> topics_;
  std::vector<std::vector<BagImage>> shots_;  // of each camera of the last ReadIndex()
};

std::string BagRecording::name() const {
  fs::path name = (fs::absolute(path_) / "").lexically_normal().parent_path().filename();
  constexpr std::array kEndings = {".bag", ".active", ".db3", ".mcap", ".zstd"};
  while (std::ranges::contains(kEndings, name.extension().string())) name = name.stem();
  return name;
}

const BagIndex& BagRecording::index() const {
  std::error_code error;
  if (!index_) index_ = IndexBag(files_, fs::exists(path_ / kBagMetadata, error));
  return *index_;
}

const TopicChoice& BagRecording::topics() const {
  if (!topics_) topics_ = ChooseTopics(index(), hints_, path_.string());
  return *topics_;
}

std::vector<TopicListing> BagRecording::ListTopics() const {
  std::vector<TopicListing> listings;
  for (const BagTopic& topic : index().topics) {
    listings.push_back({topic.name, topic.type_name, topic.encoding, topic.stamps});
  }
  return listings;
}

void BagRecording::CompleteCalibration(int camera_count, CalibrationParts& calibration) const {
  const TopicChoice& chosen = topics();
  if (calibration.cameras.empty()) {
    if (chosen.camera_infos.empty()) {
      throw InputError("{}: no CameraInfo belongs to it; give --calibration FILE",
                       SourceOf(*chosen.cameras[0]));
    }
    std::vector<CameraInfo> infos;
    for (const BagTopic* topic : chosen.camera_infos | std::views::take(camera_count)) {
      infos.push_back(topic->camera_info.value());
    }
    // ROS's convention names them image_rect, image_rect_color or image_rect_raw.
    const bool are_rectified = chosen.cameras[0]->name.contains("_rect");
    calibration.FillFrom(
        CalibrationFromCameraInfo(infos, are_rectified, SourceOf(*chosen.camera_infos[0])));
  }
  // The calibration that the run writes then names this recording's topics, as Kalibr needs it.
  for (auto [camera, topic] : std::views::zip(calibration.cameras, chosen.cameras)) {
    camera.topic = topic->name;
  }
  calibration.imu_topic = chosen.gyro->name;
}

Sequence BagRecording::ReadIndex(int camera_count) {
  Sequence sequence;
  sequence.path = path();
  sequence.name = name();
  sequence.camera_count = camera_count;
  sequence.files = files_;
  sequence.notes = index().notes;
  sequence.notes.append_range(topics().notes);
  ReadImu(sequence);
  ReadFrames(sequence);
  if (topics().truth != nullptr) ReadTruth(*topics().truth, sequence);
  if (const BagTopic* topic = topics().fixes) {
    sequence.gnss = {ReadRows(*topic, topic->fixes, sequence), true};
  }
  if (const BagTopic* topic = topics().wheels) {
    sequence.speeds = ReadRows(*topic, topic->speeds, sequence);
  }
  NoteRepairs(sequence);
  return sequence;
}

std::string BagRecording::Use(const BagTopic& topic, Sequence& sequence) const {
  if (topic.unreadable > 0) {
    sequence.notes.push_back(fmt::format("{}: {} messages are left out; the first, because {}",
                                         SourceOf(topic), topic.unreadable, topic.fault));
  }
  return SourceOf(topic);
}

void BagRecording::ReadImu(Sequence& sequence) const {
  const auto read = [&](const BagTopic& topic) {
    const std::string source = Use(topic, sequence);
    std::vector<ImuSample> samples = StampedRows(topic.imu, source, sequence);
    RepairImuStamps(samples, source, sequence.repairs);
    return samples;
  };
  sequence.imu_source = SourceOf(*topics().gyro);
  sequence.imu = read(*topics().gyro);
  if (topics().accel == topics().gyro) return;
  sequence.imu_source += " and " + topics().accel->name;
  sequence.imu = JoinImuSensors(sequence.imu, read(*topics().accel));
  if (sequence.imu.empty()) {
    throw InputError("{}: they do not overlap in time", sequence.imu_source);
  }
}

void BagRecording::ReadFrames(Sequence& sequence) {
  shots_.clear();
  std::vector<CameraStamps> cameras;
  for (const BagTopic* topic : topics().cameras | std::views::take(sequence.camera_count)) {
    shots_.push_back(ReadRows(*topic, topic->images, sequence));
    cameras.push_back({SourceOf(*topic), StampsOfRows(shots_.back())});
  }
  ListFramesOf(cameras, sequence);
}

// Motion capture publishes NaN or zeros while it has lost its markers.
void BagRecording::ReadTruth(const BagTopic& topic, Sequence& sequence) const {
  Use(topic, sequence);
  for (NavState pose : topic.poses) {
    if (!(std::abs(pose.world_from_imu.norm() - 1) < 0.05 && pose.position.norm() < 1e9)) continue;
    pose.world_from_imu.normalize();
    sequence.truth.push_back(pose);
  }
  SortByStamp(sequence.truth, sequence.repairs);
  // A topic that the user never asked for must not stop the run, however it is stamped.
  const auto repeats = std::ranges::unique(sequence.truth, {}, &NavState::stamp);
  sequence.truth.erase(repeats.begin(), repeats.end());
}

std::unique_ptr<FrameStream> BagRecording::OpenFrames(std::span<const FrameEntry> frames,
                                                      const Calibration& calibration,
                                                      int threads) const {
  const auto decode = [this, loader = std::make_shared<MessageLoader>(index())](
                          std::size_t camera, std::size_t shot, cv::Size size) -> GrayImage {
    const BagImage& image = shots_[camera][shot];
    const BagTopic& topic = *topics_->cameras[camera];
    const std::string name = fmt::format("{} at {}", SourceOf(topic), image.stamp);
    try {
      return DecodeImageMessage({loader->Load(image), image.serialization}, topic.type, name, size);
    } catch (const BagDamage& damage) {
      return {nullptr, {}, fmt::format("{}: {}", name, damage.what())};
    }
  };
  if (threads == 0) {
    // A message that is smaller than its pixels has been compressed in some way.
    const MessagePlace& place = shots_[0][0].place;
    const CameraIntrinsics& lens = calibration.cameras[0].intrinsics;
    const bool is_raw = place.chunk.compression == Compression::kNone &&
                        std::cmp_greater(place.bytes.size, lens.width * lens.height);
    threads = is_raw ? 1 : std::min(CoreCount(), 4);
  }
  return std::make_unique<ImageLoader>(frames, decode, calibration, threads);
}

}  // namespace

std::unique_ptr<Recording> OpenBag(const fs::path& path, const TopicHints& hints) {
  if (path.filename() == kBagMetadata) return OpenBag(fs::absolute(path).parent_path(), hints);
  std::vector<fs::path> files = IsBagFile(path) ? std::vector{path} : BagFilesIn(path);
  if (files.empty()) return nullptr;
  return std::make_unique<BagRecording>(path, std::move(files), hints);
}

}  // namespace marvio
