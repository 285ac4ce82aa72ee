#include "marvio/tools/recordings/archive/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cstring>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

constexpr std::size_t kMostArchiveMembers = 2'000'000;
constexpr std::size_t kLongestMemberName = 1024;

// A libarchive reader of a file from `start` on. It has its own position, so threads share no
// state.
class ArchiveCursor {
 public:
  ArchiveCursor(std::FILE* stream, std::int64_t start, std::int64_t end, std::size_t block_size)
      : descriptor_(fileno(stream)),
        position_(start),
        end_(end),
        block_size_(block_size),
        block_(std::make_unique_for_overwrite<char[]>(block_size)) {
    if (!reader_) throw std::bad_alloc();
    archive_read_set_callback_data(get(), this);
    archive_read_set_read_callback(get(), ReadBlock);
    archive_read_set_skip_callback(get(), Skip);
  }
  ArchiveCursor(const ArchiveCursor&) = delete;
  ArchiveCursor& operator=(const ArchiveCursor&) = delete;

  [[nodiscard]] archive* get() const { return reader_.get(); }

  [[nodiscard]] std::string Cause() const {
    const char* const cause = archive_error_string(get());
    return cause != nullptr ? Printable(cause) : "unreadable";
  }

  // It counts from the file's start, so it suits only a cursor that starts there.
  static la_int64_t Seek(archive* /*reader*/, void* cursor, la_int64_t offset, int whence) {
    auto& self = *static_cast<ArchiveCursor*>(cursor);
    const std::int64_t base = whence == SEEK_SET   ? 0
                              : whence == SEEK_CUR ? self.position_
                                                   : self.end_;
    return self.position_ = base + std::clamp(offset, -base, self.end_ - base);
  }

 private:
  static la_ssize_t ReadBlock(archive* reader, void* cursor, const void** block) {
    auto& self = *static_cast<ArchiveCursor*>(cursor);
    *block = self.block_.get();
    const ssize_t count =
        pread(self.descriptor_, self.block_.get(), self.block_size_, self.position_);
    if (count < 0) archive_set_error(reader, errno, "%s", std::strerror(errno));
    self.position_ += std::max<ssize_t>(count, 0);
    return count;
  }

  // Stopping at the end lets libarchive see that a member is cut short.
  static la_int64_t Skip(archive* /*reader*/, void* cursor, la_int64_t request) {
    auto& self = *static_cast<ArchiveCursor*>(cursor);
    const std::int64_t count =
        std::max<std::int64_t>(std::min(request, self.end_ - self.position_), 0);
    self.position_ += count;
    return count;
  }

  int descriptor_;
  std::int64_t position_;
  std::int64_t end_;
  std::size_t block_size_;
  std::unique_ptr<char[]> block_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
};

// libarchive converts names to the thread's locale, and in the C locale loses those with an accent.
class ScopedUtf8Locale {
 public:
  ScopedUtf8Locale() = default;
  ScopedUtf8Locale(const ScopedUtf8Locale&) = delete;
  ScopedUtf8Locale& operator=(const ScopedUtf8Locale&) = delete;
  ~ScopedUtf8Locale() {
    uselocale(previous_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous_ = uselocale(utf8_);
};

std::string NormalMemberName(const std::filesystem::path& name) {
  std::string normal = name.lexically_normal().relative_path();
  if (normal.ends_with('/')) normal.pop_back();
  return normal;
}

// Empty if the entry is no link.
std::string LinkOfMember(archive_entry* entry, const std::filesystem::path& name) {
  if (const char* target = archive_entry_hardlink(entry)) return NormalMemberName(target);
  const char* const target = archive_entry_symlink(entry);
  return target != nullptr ? NormalMemberName(name.parent_path() / target) : "";
}

// A tar ends with a few blocks of zeros. libarchive also takes a cut between two members for the
// end, and the zeros that a download manager has not yet overwritten.
const char* FaultOfTarEnd(std::int64_t bytes_left) {
  if (bytes_left < 512) return "no end mark";
  return bytes_left > (16 << 20) ? "zeros follow" : "";
}

}  // namespace

ArchiveReader::ArchiveReader(const std::filesystem::path& file)
    : stream_(std::fopen(file.c_str(), "rbe"), std::fclose) {
  if (stream_) size_ = lseek(fileno(stream_.get()), 0, SEEK_END);
  if (!stream_ || size_ < 0) throw InputError("{}: {}", file.string(), std::strerror(errno));
  ListMembers(file);
}

void ArchiveReader::ListMembers(const std::string& file) {
  const ScopedUtf8Locale locale;
  const ArchiveCursor cursor(stream_.get(), 0, size_, 4096);
  archive* const reader = cursor.get();
  // A zip is listed from the directory at its end or, if that is lost, from the front.
  archive_read_support_format_zip(reader);
  archive_read_support_format_tar(reader);
  archive_read_set_seek_callback(reader, ArchiveCursor::Seek);
  if (archive_read_open1(reader) != ARCHIVE_OK) {
    throw InputError("{}: not a zip or an uncompressed tar; did its download fail?", file);
  }
  std::string last_name;
  archive_entry* entry = nullptr;
  int status = ARCHIVE_OK;
  while ((status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
         status == ARCHIVE_WARN) {
    if (archive_entry_is_encrypted(entry) != 0) {
      throw InputError("{}: is encrypted; unpack it with its password, and give the folder", file);
    }
    is_zip_ = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    const char* const stored_name = archive_entry_pathname(entry);
    const std::string name = NormalMemberName(stored_name != nullptr ? stored_name : "");
    Member member{is_zip_ ? archive_filter_bytes(reader, 0) : archive_read_header_position(reader),
                  LinkOfMember(entry, name)};
    if (members_.size() == kMostArchiveMembers ||
        std::max(name.size(), member.link.size()) > kLongestMemberName) {
      throw InputError("{}: over the limit of {} files, or of {} bytes in a name; unpack it", file,
                       kMostArchiveMembers, kLongestMemberName);
    }
    if (archive_read_data_skip(reader) < ARCHIVE_WARN) break;
    if (name.empty() || archive_entry_filetype(entry) == AE_IFDIR) continue;
    // Of two members with one name, unpacking leaves the later.
    members_.insert_or_assign(last_name = name, std::move(member));
  }
  std::string cause = status == ARCHIVE_EOF ? "" : cursor.Cause();
  if (cause.empty() && !is_zip_) {
    cause = FaultOfTarEnd(size_ - archive_read_header_position(reader));
  }
  if (cause.empty()) return;
  damage_ = fmt::format("is cut short or damaged after {} files, at byte {} ({})", members_.size(),
                        archive_read_header_position(reader), cause);
  if (!last_name.empty()) {
    damage_ += fmt::format(", and its last whole file is {}", Quoted(last_name));
  }
}

// libarchive tells where a member's data begins, but not its header. That lies just before: 30
// bytes, which begin with a signature and end with the lengths of the two fields that follow them.
std::int64_t ArchiveReader::FindZipHeader(std::int64_t data_offset) const {
  constexpr std::size_t kFixedPart = 30;
  constexpr std::string_view kSignature = "PK\3\4";
  for (const std::int64_t reach : {512, 30 + 2 * 0xFFFF}) {
    std::string before(std::min(reach, data_offset), '\0');
    const std::int64_t start = data_offset - std::ssize(before);
    if (pread(fileno(stream_.get()), before.data(), before.size(), start) < 0) break;
    const auto length_at = [&](std::size_t at) {
      return static_cast<std::uint8_t>(before[at]) +
             256 * static_cast<std::uint8_t>(before[at + 1]);
    };
    for (std::size_t at = before.find(kSignature);
         at != std::string::npos && at + kFixedPart <= before.size();
         at = before.find(kSignature, at + 1)) {
      if (at + kFixedPart + length_at(at + 26) + length_at(at + 28) == before.size()) {
        return start + static_cast<std::int64_t>(at);
      }
    }
  }
  return size_;  // Reading from there reports the damage.
}

std::string ArchiveReader::Read(const Member& member, const std::string& shown_name,
                                std::size_t max_mebibytes) const {
  const ArchiveCursor cursor(stream_.get(), is_zip_ ? FindZipHeader(member.offset) : member.offset,
                             size_, 64 << 10);
  archive* const reader = cursor.get();
  (is_zip_ ? archive_read_support_format_zip_streamable : archive_read_support_format_tar)(reader);
  const auto require = [&](bool holds) {
    if (!holds) throw InputError("{}: cannot be unpacked ({})", shown_name, cursor.Cause());
  };
  archive_entry* entry = nullptr;
  require(archive_read_open1(reader) == ARCHIVE_OK);
  const int status = archive_read_next_header(reader, &entry);
  require(status == ARCHIVE_OK || status == ARCHIVE_WARN);

  // The size in the header is only a hint: a zip that was written as a stream has none.
  std::string content;
  content.reserve(std::clamp<std::int64_t>(archive_entry_size(entry), 0, 16 << 20));
  std::array<char, 64 << 10> block;
  while (const la_ssize_t count = archive_read_data(reader, block.data(), block.size())) {
    require(count > 0);
    if (content.size() + count > max_mebibytes << 20) {
      throw InputError("{}: larger than the limit of {} MiB", shown_name, max_mebibytes);
    }
    content.append(block.data(), count);
  }
  return content;
}

}  // namespace marvio
