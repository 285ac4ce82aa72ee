#include "marvio/tools/output/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

bool IsOpenAs(const std::filesystem::path& file, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(file.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_ino == opened.st_ino;
}

}  // namespace

// The lock is on a file and not on the folder itself, because NFS shares a lock between machines
// only for a file that is open for writing.
FolderLock::FolderLock(const std::filesystem::path& folder) : file_(folder / ".marvio.lock") {
  while (true) {
    descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), folder.string());
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return;  // Some clusters' file systems have no locks.
      close(descriptor_);
      throw InputError("{}: another run is writing here; wait for it, or choose another --output",
                       folder.string());
    }
    // A run that ended just now has removed the file, and a lock on that keeps nobody out.
    if (IsOpenAs(file_, descriptor_)) return;
    close(descriptor_);
  }
}

FolderLock::FolderLock(FolderLock&& other) noexcept
    : file_(std::move(other.file_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

FolderLock::~FolderLock() {
  if (descriptor_ < 0) return;
  unlink(file_.c_str());
  close(descriptor_);
}

}  // namespace marvio
