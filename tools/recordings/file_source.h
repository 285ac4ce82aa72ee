#pragma once

#include <filesystem>
#include <string>

#include "marvio/config/gray_image.h"
#include "marvio/config/yaml/yaml_node.h"

namespace marvio {

// Where the files of a recording are read from: the disk, or an archive. A member of an archive is
// named as if the archive were a folder, as in "MH_01_easy.zip/mav0/imu0/data.csv". Several threads
// may read at once.
class FileSource {
 public:
  virtual ~FileSource() = default;

  // True for a folder too.
  [[nodiscard]] virtual bool Exists(const std::filesystem::path& path) const = 0;

  // These have the contracts of ReadTextFile(), ReadGrayImage() and ReadYamlFile().
  [[nodiscard]] virtual std::string Read(const std::filesystem::path& file,
                                         std::size_t max_mebibytes) const = 0;
  [[nodiscard]] virtual GrayImage ReadImage(const std::string& file, cv::Size size) const = 0;
  [[nodiscard]] YamlNode ReadYaml(const std::filesystem::path& file) const;

  // Read(), with the limit of a table.
  [[nodiscard]] std::string ReadTable(const std::filesystem::path& file) const;
};

const FileSource& DiskFiles();

}  // namespace marvio
