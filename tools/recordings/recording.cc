#include "marvio/tools/recordings/recording.h"

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/archive/archive_recording.h"
#include "marvio/tools/recordings/bag/bag_recording.h"
#include "marvio/tools/recordings/euroc_folder.h"
#include "marvio/tools/recordings/video/video_recording.h"

namespace marvio {

std::unique_ptr<Recording> OpenRecording(const std::filesystem::path& path,
                                         const TopicHints& hints) {
  std::error_code error;
  if (!exists(path, error)) throw InputError("{}: no such folder or file", path.string());
  // People keep a sequence's bag or video in its folder too.
  if (exists(path / "mav0", error) || exists(path / "cam0", error)) {
    return OpenEurocFolder(path, DiskFiles(), hints);
  }
  if (auto bag = OpenBag(path, hints)) return bag;
  if (IsVideoRecording(path)) return OpenVideoRecording(path);
  if (IsArchiveName(path) && !is_directory(path)) return OpenArchive(path, hints);
  throw InputError("{}: {}", path.string(),
                   is_directory(path) ? "this folder has no mav0/cam0 or cam0, no bag and no video"
                                      : "this is no ROS bag, MCAP file, .zip, .tar or video");
}

}  // namespace marvio
