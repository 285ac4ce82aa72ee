#pragma once

#include "marvio/tools/recordings/archive/archive_reader.h"
#include "marvio/tools/recordings/file_source.h"

namespace marvio {

// An archive as a folder of the same name. Links are followed as far as they stay within it.
class ArchiveFiles : public FileSource {
 public:
  // Throws what ArchiveReader throws.
  explicit ArchiveFiles(const std::filesystem::path& file);

  [[nodiscard]] const ArchiveReader& reader() const { return reader_; }

  // Whether `path` leads into the archive, be there such a member or not.
  [[nodiscard]] bool Encloses(const std::filesystem::path& path) const;

  [[nodiscard]] bool Exists(const std::filesystem::path& path) const override;
  [[nodiscard]] std::string Read(const std::filesystem::path& file,
                                 std::size_t max_mebibytes) const override;
  [[nodiscard]] GrayImage ReadImage(const std::string& file, cv::Size size) const override;

 private:
  // The member's name, after all links. It is empty for a path that leads elsewhere or in a circle.
  [[nodiscard]] std::string Resolve(const std::filesystem::path& path) const;

  ArchiveReader reader_;
  std::string prefix_;  // the archive's absolute path and a slash
};

}  // namespace marvio
