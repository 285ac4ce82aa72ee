#include "marvio/tools/recordings/recording.h"

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/archive/archive_recording.h"
#include "marvio/tools/recordings/euroc_folder.h"
#include "marvio/tools/recordings/video/video_recording.h"

namespace marvio {

std::unique_ptr<Recording> OpenRecording(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (!exists(status)) throw InputError("{}: no such folder", path.string());
  if (IsVideoRecording(path)) return OpenVideoRecording(path);
  if (is_directory(status)) return OpenEurocFolder(path);
  if (IsArchiveName(path)) return OpenArchive(path);
  throw InputError("{}: expected a folder in EuRoC's layout, a .zip, a .tar or a video",
                   path.string());
}

}  // namespace marvio
