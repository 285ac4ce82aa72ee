#include "marvio/tools/recordings/video/video_recording.h"

#include <algorithm>

#include "marvio/config/text.h"
#include "marvio/tools/recordings/image_loader.h"
#include "marvio/tools/recordings/nearby_calibration.h"
#include "marvio/tools/recordings/repair_notes.h"
#include "marvio/tools/recordings/video/frame_stamps.h"
#include "marvio/tools/recordings/video/logger_tables.h"
#include "marvio/tools/recordings/video/video_decoder.h"
#include "marvio/tools/recordings/video/video_files.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

class VideoRecording : public Recording {
 public:
  explicit VideoRecording(fs::path file) : file_(std::move(file)) {}

  [[nodiscard]] fs::path path() const override { return file_; }

  // Most loggers give every video the same name, and each recording a folder.
  [[nodiscard]] std::string name() const override {
    const bool is_generic = std::ranges::contains(std::array{"movie", "frames", "video", "data"},
                                                  Lowercase(file_.stem().string()));
    return is_generic ? RootOfSequence(Folder()).filename() : file_.stem();
  }

  [[nodiscard]] int CountCameras() const override { return 1; }

  void CompleteCalibration(int camera_count, CalibrationParts& calibration) const override {
    AddNearbyCalibration(DiskFiles(), Folder(), camera_count, calibration);
  }

  Sequence ReadIndex(int camera_count) override {
    Sequence sequence;
    sequence.path = path();
    sequence.name = name();
    sequence.camera_count = camera_count;
    sequence.frame_source = FindFrameStampsFile(file_);
    sequence.imu_source = sequence.files.emplace_back(FindImuFile(file_));
    sequence.imu = ParseLoggedImu(DiskFiles().ReadTable(sequence.imu_source), sequence.imu_source,
                                  sequence.repairs);
    video_ = ProbeVideo(file_);
    for (const Nanoseconds stamp : LoadFrameStamps(video_, sequence.frame_source, sequence)) {
      sequence.frames.push_back({stamp, {sequence.frames.size()}});
    }
    NoteRepairs(sequence);
    return sequence;
  }

  [[nodiscard]] std::unique_ptr<FrameStream> OpenFrames(std::span<const FrameEntry> frames,
                                                        const Calibration& calibration,
                                                        int /*threads*/) const override {
    const auto decode = [decoder = std::make_shared<VideoDecoder>(video_)](
                            std::size_t /*camera*/, std::size_t shot, cv::Size size) {
      return decoder->Read(shot, size);
    };
    // One thread asks for the frames in their order.
    return std::make_unique<ImageLoader>(frames, decode, calibration, 1);
  }

 private:
  [[nodiscard]] fs::path Folder() const {
    return file_.has_parent_path() ? file_.parent_path() : ".";
  }

  fs::path file_;
  Video video_;
};

}  // namespace

bool IsVideoRecording(const fs::path& path) {
  if (!fs::is_directory(path)) return IsVideoName(path);
  return !DiskFiles().Exists(path / "mav0") && !DiskFiles().Exists(path / "cam0") &&
         FindOnlyVideo(path);
}

std::unique_ptr<Recording> OpenVideoRecording(const fs::path& path) {
  return std::make_unique<VideoRecording>(FindOnlyVideo(path).value_or(path));
}

}  // namespace marvio
