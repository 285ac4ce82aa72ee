#include "marvio/tools/recordings/file_source.h"

#include "marvio/config/text.h"

namespace marvio {
namespace {

class DiskSource : public FileSource {
 public:
  [[nodiscard]] bool Exists(const std::filesystem::path& path) const override {
    std::error_code error;
    return std::filesystem::exists(path, error);
  }
  [[nodiscard]] std::string Read(const std::filesystem::path& file,
                                 std::size_t max_mebibytes) const override {
    return ReadTextFile(file, max_mebibytes);
  }
  [[nodiscard]] GrayImage ReadImage(const std::string& file, cv::Size size) const override {
    return ReadGrayImage(file, size);
  }
};

}  // namespace

YamlNode FileSource::ReadYaml(const std::filesystem::path& file) const {
  return ParseYaml(Read(file, 1), file);
}

std::string FileSource::ReadTable(const std::filesystem::path& file) const {
  return Read(file, 2048);
}

const FileSource& DiskFiles() {
  static const DiskSource disk;
  return disk;
}

}  // namespace marvio
