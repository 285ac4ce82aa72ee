#include "marvio/tools/recordings/bag/record_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <utility>

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/bag/byte_reader.h"

namespace marvio {
namespace {

// Enough for the small messages that lie between two images.
constexpr std::uint64_t kRecordWindow = 8192;

constexpr const char* kRecordCutShort = "a record is cut short";

}  // namespace

RecordFile::RecordFile(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw InputError("{}: {}", file.string(), std::generic_category().message(errno));
  }
}

RecordFile::~RecordFile() { close(descriptor_); }

std::uint64_t RecordFile::size() const { return lseek(descriptor_, 0, SEEK_END); }

std::string RecordFile::Read(ByteRange range) const {
  if (range.size > kMaxChunkSize) throw BagDamage("a record is over the limit of 512 MiB");
  std::string bytes;
  bytes.resize_and_overwrite(range.size, [&](char* data, std::size_t) {
    return std::max(pread(descriptor_, data, range.size, range.offset), 0Z);
  });
  if (bytes.size() < range.size) throw BagDamage("the file cannot be read there");
  return bytes;
}

RecordCursor::RecordCursor(const RecordFile& file, ByteRange part)
    : file_(&file), position_(part.offset), end_(part.offset + part.size) {}

RecordCursor::RecordCursor(const BagChunk& chunk, std::string unpacked)
    : chunk_(chunk), buffer_(std::move(unpacked)), end_(buffer_.size()) {}

std::string_view RecordCursor::Take(std::uint64_t count) { return Peek(Skip(count)); }

ByteRange RecordCursor::Skip(std::uint64_t count) {
  if (count > remaining()) throw BagDamage(kRecordCutShort);
  return {std::exchange(position_, position_ + count), count};
}

void RecordCursor::VisitMessage(std::uint64_t size, std::uint32_t channel, Nanoseconds recorded,
                                BagVisitor& visitor) {
  const ByteRange bytes = Skip(size);
  visitor.OnMessage(channel, recorded, {chunk_, bytes}, [&](std::size_t count) {
    return Peek({bytes.offset, std::min<std::uint64_t>(count, bytes.size)});
  });
}

std::string_view RecordCursor::Peek(ByteRange range) {
  if (range.offset < buffer_offset_ ||
      range.offset + range.size > buffer_offset_ + buffer_.size()) {
    const std::uint64_t size = std::clamp(kRecordWindow, range.size, end_ - range.offset);
    buffer_ = file_->Read({range.offset, size});
    buffer_offset_ = range.offset;
  }
  return std::string_view(buffer_).substr(range.offset - buffer_offset_, range.size);
}

void RecordScan::Run(std::uint64_t begin, std::uint64_t summary) {
  const std::uint64_t size = file_.size();
  if (summary > begin && summary < size) ScanSummary(summary);
  RecordCursor cursor(file_, {begin, size - std::min(begin, size)});
  std::uint64_t record = begin;
  try {
    do {
      record = cursor.position();
      if (cursor.remaining() == 0) throw BagDamage("the file ends without having been closed");
    } while (ScanRecord(cursor));
  } catch (const BagDamage& damage) {
    visitor_.OnEarlyEnd(fmt::format("at byte {} of {}, {}", record, size, damage.what()));
  }
}

void RecordScan::ScanSummary(std::uint64_t summary) {
  RecordCursor cursor(file_, {summary, file_.size() - summary});
  may_have_chunk_ = false;
  try {
    while (cursor.remaining() > 0 && ScanRecord(cursor)) {
    }
  } catch (const BagDamage&) {  // NOLINT(bugprone-empty-catch): the data can do without it.
  }
  may_have_chunk_ = true;
}

void RecordScan::ScanChunk(const ChunkHeader& header, RecordCursor& cursor) {
  if (!may_have_chunk_) throw BagDamage("a chunk is out of place");
  const bool is_whole = header.size && header.packed_size <= cursor.remaining();
  const ByteRange packed = cursor.Skip(is_whole ? header.packed_size : cursor.remaining());
  may_have_chunk_ = false;
  try {
    RecordCursor records = OpenChunk(header, packed, is_whole);
    while (records.remaining() > 0) ScanRecord(records);
  } catch (const BagDamage& damage) {
    if (is_whole) {
      visitor_.OnDamagedChunk(fmt::format("at byte {}, {}", packed.offset, damage.what()));
    }
  }
  may_have_chunk_ = true;
  if (!is_whole) throw BagDamage("the last chunk is cut short");
}

RecordCursor RecordScan::OpenChunk(const ChunkHeader& header, ByteRange packed,
                                   bool is_whole) const {
  if (header.compression == Compression::kNone) return {file_, packed};
  const BagChunk chunk{header.compression, packed, header.size.value_or(kMaxChunkSize)};
  if (chunk.size > kMaxChunkSize) throw BagDamage("a chunk is over the limit of 512 MiB");
  // With room for one byte more, the decompressor goes on to the checksum at the stream's end.
  std::string bytes = Decompress(chunk.compression, file_.Read(packed), chunk.size + 1);
  const auto crc = [&] { return crc32_z(0, reinterpret_cast<Bytef*>(bytes.data()), bytes.size()); };
  if (is_whole && (bytes.size() != chunk.size || (header.crc != 0 && header.crc != crc()))) {
    throw BagDamage("a chunk has the wrong size or checksum");
  }
  return {chunk, std::move(bytes)};
}

}  // namespace marvio
