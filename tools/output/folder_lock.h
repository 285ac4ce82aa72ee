#pragma once

#include <filesystem>

namespace marvio {

// Keeps other runs out of a folder for as long as it exists. The kernel holds the lock and drops
// it with the process, so a run that was killed blocks nobody.
class [[nodiscard]] FolderLock {
 public:
  // Throws InputError if another run holds the folder, and std::system_error if the folder cannot
  // be written.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(FolderLock&& other) noexcept;
  FolderLock& operator=(FolderLock&&) = delete;
  ~FolderLock();

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
};

}  // namespace marvio
