#include "marvio/estimator/map/whole_file.h"

#include <cerrno>
#include <fstream>

namespace marvio {

void WriteWholeFile(const std::filesystem::path& file, std::string_view bytes) {
  const std::filesystem::path draft = file.string() + ".part";
  std::ofstream stream(draft, std::ios::binary);
  stream << bytes;
  stream.close();
  if (!stream) {
    const int cause = errno;
    std::filesystem::remove(draft);
    throw std::system_error(cause, std::generic_category(), file.string());
  }
  std::filesystem::rename(draft, file);
}

}  // namespace marvio
