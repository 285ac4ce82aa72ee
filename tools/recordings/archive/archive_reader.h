#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace marvio {

// A zip or an uncompressed tar, whose members are listed once and then read in any order.
//
// libarchive only reads an archive from front to back. But each member of these two formats begins
// with a header of its own, so a new reader that starts there takes it for an archive's first.
class ArchiveReader {
 public:
  struct Member {
    std::int64_t offset = 0;  // of its header in a tar, and of its data in a zip
    std::string link;         // the name that it stands for, if it is a link
  };
  // Files and links, by names without "./" or a leading slash. Folders are implied.
  using Members = std::map<std::string, Member, std::less<>>;

  // Throws InputError if the file is no such archive, is encrypted, or is over the limits.
  explicit ArchiveReader(const std::filesystem::path& file);

  [[nodiscard]] const Members& members() const { return members_; }

  // Where and why the list ends early, as "is cut short ..."; empty if the archive is whole.
  [[nodiscard]] const std::string& damage() const { return damage_; }

  // Throws InputError, in the name of `shown_name`, if the member is damaged or is larger than the
  // limit. Several threads may call it at once.
  [[nodiscard]] std::string Read(const Member& member, const std::string& shown_name,
                                 std::size_t max_mebibytes) const;

 private:
  void ListMembers(const std::string& file);
  [[nodiscard]] std::int64_t FindZipHeader(std::int64_t data_offset) const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;  // only its descriptor is used
  std::int64_t size_ = 0;
  bool is_zip_ = false;
  Members members_;
  std::string damage_;
};

}  // namespace marvio
