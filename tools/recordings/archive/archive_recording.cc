#include "marvio/tools/recordings/archive/archive_recording.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/archive/archive_files.h"
#include "marvio/tools/recordings/euroc_folder.h"
#include "marvio/tools/recordings/video/video_files.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

// These compress all members as one stream, so reading an image means reading all before it.
bool IsSolidArchiveName(const fs::path& file) {
  const std::string name = Lowercase(file.filename().string());
  return std::ranges::any_of(
      std::array{".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".txz", ".tar.zst", ".7z", ".rar"},
      [&](const char* ending) { return name.ends_with(ending); });
}

// macOS adds a copy of each name, for the file's attributes.
bool IsArchiveLitter(const fs::path& member) {
  return member.filename().string().starts_with("._") ||
         std::ranges::contains(member, fs::path("__MACOSX"));
}

// The folders that hold a cam0 and an imu0, each with its final slash. TUM-VI's dso/ has only a
// cam0.
std::vector<std::string> FindSensorFolders(const ArchiveReader::Members& members) {
  std::set<std::string> with_camera;
  std::set<std::string> with_imu;
  for (const std::string& name : members | std::views::keys) {
    for (const auto& [sensor, found] : {std::pair{"/cam0/", &with_camera}, {"/imu0/", &with_imu}}) {
      const std::size_t at = ('/' + name + '/').find(sensor);
      if (at == std::string::npos || found->contains(name.substr(0, at))) continue;
      if (!IsArchiveLitter(name)) found->insert(name.substr(0, at));
    }
  }
  std::vector<std::string> folders;
  std::ranges::set_intersection(with_camera, with_imu, std::back_inserter(folders));
  return folders;
}

// Throws if the archive holds what a user may well take for a sequence, but marvio cannot read
// there.
void RefuseNestedRecordings(const fs::path& file, const ArchiveReader::Members& members) {
  for (const fs::path name : members | std::views::keys) {
    if (IsArchiveLitter(name)) continue;
    if (IsArchiveName(name)) {
      throw InputError("{}: holds other archives, such as {}; unpack it, and give one of those",
                       file.string(), Quoted(name.string()));
    }
    if (IsVideoName(name)) {
      throw InputError("{}: holds the video {}, which must be a file of its own; unpack it",
                       file.string(), Quoted(name.string()));
    }
  }
}

// All of the layout's logic is the folder's. This adds what is particular to an archive.
class ArchiveRecording : public Recording {
 public:
  ArchiveRecording(fs::path file, const TopicHints& hints) : file_(std::move(file)), files_(file_) {
    Explained([&] { folder_ = OpenEurocFolder(FindSequence(), files_, hints); });
  }

  [[nodiscard]] fs::path path() const override { return file_; }

  // EuRoC's zips have mav0 at their top, so only the file's name tells the sequence.
  [[nodiscard]] std::string name() const override {
    return folder_->name() == file_.filename() ? file_.stem().string() : folder_->name();
  }

  [[nodiscard]] int CountCameras() const override { return folder_->CountCameras(); }

  void CompleteCalibration(int camera_count, CalibrationParts& calibration) const override {
    Explained([&] { folder_->CompleteCalibration(camera_count, calibration); });
    // The run's calibration.yaml names the mask, so that must be a file.
    for (CalibratedCamera& camera : calibration.cameras) {
      if (!files_.Encloses(camera.mask_file)) continue;
      camera.fault = fmt::format(
          "{}: a mask is not read from an archive; unpack it with its calibration, and give that "
          "as --calibration",
          camera.mask_file.string());
    }
  }

  Sequence ReadIndex(int camera_count) override {
    Sequence sequence;
    Explained([&] { sequence = folder_->ReadIndex(camera_count); });
    sequence.path = path();
    sequence.name = name();
    sequence.files = {file_};
    if (!files_.reader().damage().empty()) {
      sequence.notes.push_back(fmt::format("{}: {}; what lay beyond is missing from this run",
                                           file_.string(), files_.reader().damage()));
    }
    return sequence;
  }

  [[nodiscard]] std::unique_ptr<FrameStream> OpenFrames(std::span<const FrameEntry> frames,
                                                        const Calibration& calibration,
                                                        int threads) const override {
    return folder_->OpenFrames(frames, calibration, threads);
  }

 private:
  [[nodiscard]] fs::path FindSequence() const {
    const ArchiveReader::Members& members = files_.reader().members();
    const std::vector<std::string> folders = FindSensorFolders(members);
    if (folders.size() > 1) {
      throw InputError("{}: holds {} sequences, such as {} and {}; unpack the one that you want",
                       file_.string(), folders.size(), Quoted(folders[0]), Quoted(folders[1]));
    }
    if (folders.empty()) {
      RefuseNestedRecordings(file_, members);
      throw InputError("{}: holds no sequence in EuRoC's layout, with a cam0 and an imu0",
                       file_.string());
    }
    const fs::path sensors = (file_ / folders[0]).parent_path();
    if (!files_.Exists(sensors / "cam0/data") && !files_.Exists(sensors / "cam0/tracks.csv")) {
      RefuseNestedRecordings(file_, members);
    }
    return sensors;
  }

  // What a damaged archive lacks is most likely due to the damage, so each refusal names that too.
  template <class Step>
  void Explained(Step step) const {
    try {
      step();
    } catch (const InputError& error) {
      if (files_.reader().damage().empty()) throw;
      throw InputError("{}: {}; download it again. What is left gives: {}", file_.string(),
                       files_.reader().damage(), error.what());
    }
  }

  fs::path file_;
  ArchiveFiles files_;
  std::unique_ptr<Recording> folder_;
};

}  // namespace

bool IsArchiveName(const fs::path& file) {
  const std::string type = Lowercase(file.extension().string());
  return type == ".zip" || type == ".tar" || IsSolidArchiveName(file);
}

std::unique_ptr<Recording> OpenArchive(const fs::path& file, const TopicHints& hints) {
  if (IsSolidArchiveName(file)) {
    throw InputError(
        "{}: is compressed as a whole, so its images cannot be read in time order; unpack it, or "
        "decompress it to a plain .tar",
        file.string());
  }
  return std::make_unique<ArchiveRecording>(file, hints);
}

}  // namespace marvio
