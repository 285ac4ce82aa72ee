#include "marvio/tools/recordings/bag/bag_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/bag/byte_reader.h"
#include "marvio/tools/recordings/bag/containers.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

using OpenContainer = std::unique_ptr<BagFile> (*)(const fs::path&);

bool IsPackedWhole(const fs::path& file) { return file.extension() == ".zstd"; }

// Null for any other file.
OpenContainer ContainerOf(const fs::path& file) {
  if (IsPackedWhole(file)) {
    const fs::path inner = file.stem().extension();
    return inner == ".db3" ? OpenSqliteBag : inner == ".mcap" ? OpenMcapFile : nullptr;
  }
  std::string start(16, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("#ROSBAG V")) return OpenRos1Bag;
  if (start.starts_with("\x89MCAP")) return OpenMcapFile;
  return start.starts_with("SQLite format 3") ? OpenSqliteBag : nullptr;
}

// Stops at any damage, which the scan of the copy then reports as its early end.
void UnpackWholeBag(const fs::path& file, std::ostream& copy) {
  std::ifstream packed(file, std::ios::binary);
  if (!packed) throw InputError("{}: cannot be read", file.string());
  Decompressor decompress = MakeDecompressor(Compression::kZstd);
  std::string input(1 << 20, '\0');
  std::string output(1 << 20, '\0');
  try {
    while (copy && packed.read(input.data(), std::ssize(input)).gcount() > 0) {
      std::string_view rest(input.data(), packed.gcount());
      for (std::size_t size = 1; size > 0 || !rest.empty();) {
        size = decompress(rest, output);
        copy.write(output.data(), size);
      }
    }
  } catch (const BagDamage& damage) {
    if (copy.tellp() == 0) throw InputError("{}: {}", file.string(), damage.what());
  }
}

// SQLite and the later reading of the frames both need to seek, which a zstd stream cannot do. The
// copy has a name only for the moment of opening it, so not even a kill leaves it behind.
std::unique_ptr<BagFile> OpenUnpackedBag(const fs::path& file, OpenContainer open_container) {
  const fs::path folder = fs::temp_directory_path();
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> owner(fdopen(descriptor, "r"), std::fclose);
  const std::string nameless = fmt::format("/proc/self/fd/{}", descriptor);
  const fs::path name = folder / fmt::format("marvio-{}-{}", getpid(), descriptor);
  std::ofstream copy(nameless, std::ios::binary);
  UnpackWholeBag(file, copy);
  if (!copy.flush() ||
      linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    throw InputError(
        "{}: cannot be unpacked into {}; set TMPDIR to a local folder with room for it",
        file.string(), folder.string());
  }
  std::unique_ptr<BagFile> bag = open_container(name);
  unlink(name.c_str());
  return bag;
}

}  // namespace

Serialization SerializationNamed(std::string_view name) {
  if (name == "ros1") return Serialization::kRos1;
  return name == "cdr" ? Serialization::kCdr : Serialization::kOther;
}

bool IsBagFile(const fs::path& file) {
  std::error_code error;
  return fs::is_regular_file(file, error) && ContainerOf(file) != nullptr;
}

std::unique_ptr<BagFile> OpenBagFile(const fs::path& file) {
  const OpenContainer open = ContainerOf(file);
  if (open == nullptr) throw InputError("{}: this is no bag", file.string());
  return IsPackedWhole(file) ? OpenUnpackedBag(file, open) : open(file);
}

}  // namespace marvio
