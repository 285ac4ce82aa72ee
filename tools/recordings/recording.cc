#include "marvio/tools/recordings/recording.h"

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/euroc_folder.h"

namespace marvio {

std::unique_ptr<Recording> OpenRecording(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (!exists(status)) throw InputError("{}: no such folder", path.string());
  if (is_directory(status)) return OpenEurocFolder(path);
  const std::string type = Lowercase(path.extension().string());
  const bool is_archive = type == ".zip" || type == ".tar" || type == ".gz" || type == ".tgz";
  throw InputError("{}: {}", path.string(),
                   is_archive ? "this is an archive; unpack it first"
                              : "expected a folder in EuRoC's layout, not a file");
}

}  // namespace marvio
