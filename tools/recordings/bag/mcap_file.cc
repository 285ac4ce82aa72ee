// MCAP, as specified at https://mcap.dev/spec. A record is an opcode, a length of 64 bits and its
// fields. Later versions may add fields at a record's end, and new opcodes.

#include <map>

#include "marvio/tools/recordings/bag/byte_reader.h"
#include "marvio/tools/recordings/bag/containers.h"
#include "marvio/tools/recordings/bag/record_file.h"

namespace marvio {
namespace {

constexpr std::string_view kMcapMagic = "\x89MCAP0\r\n";

enum class McapOp : std::uint8_t {
  kInvalid = 0,
  kFooter = 2,
  kSchema = 3,
  kChannel = 4,
  kMessage = 5,
  kChunk = 6,
  kDataEnd = 15
};

class McapScan : public RecordScan {
 public:
  using RecordScan::RecordScan;

 private:
  bool ScanRecord(RecordCursor& cursor) override {
    ByteReader head(cursor.Take(9));
    const auto op = head.Read<McapOp>();
    const auto size = head.Read<std::uint64_t>();
    switch (op) {
      case McapOp::kInvalid:
        throw BagDamage("there are zeros in place of a record");
      case McapOp::kFooter:
      case McapOp::kDataEnd:
        return false;
      case McapOp::kSchema:
        AddSchema(ByteReader(cursor.Take(size)));
        return true;
      case McapOp::kChannel:
        AddChannel(ByteReader(cursor.Take(size)));
        return true;
      case McapOp::kMessage:
        ScanMessage(cursor, size);
        return true;
      case McapOp::kChunk:
        ScanChunkRecord(cursor, size);
        return true;
    }
    cursor.Skip(size);
    return true;
  }

  void AddSchema(ByteReader fields) {
    const auto id = fields.Read<std::uint16_t>();
    types_[id] = fields.TakeCounted();
  }

  void AddChannel(ByteReader fields) {
    const auto id = fields.Read<std::uint16_t>();
    const std::string& type = types_[fields.Read<std::uint16_t>()];
    const std::string topic(fields.TakeCounted());
    visitor().OnChannel(id, {topic, type, SerializationNamed(fields.TakeCounted())});
  }

  void ScanMessage(RecordCursor& cursor, std::uint64_t size) {
    constexpr std::uint64_t kFieldsSize = 22;
    ByteReader fields(cursor.Take(std::min(size, kFieldsSize)));
    const auto channel = fields.Read<std::uint16_t>();
    fields.Take(4);  // its number in the channel
    const auto recorded = fields.Read<Nanoseconds>();
    fields.Take(8);  // when it was published
    cursor.VisitMessage(size - kFieldsSize, channel, recorded, visitor());
  }

  void ScanChunkRecord(RecordCursor& cursor, std::uint64_t size) {
    const std::uint64_t begin = cursor.position();
    ByteReader fields(cursor.Take(32));
    fields.Take(16);  // the times of its first and last message
    ChunkHeader chunk;
    chunk.size = fields.Read<std::uint64_t>();
    chunk.crc = fields.Read<std::uint32_t>();
    chunk.compression = CompressionNamed(cursor.Take(fields.Read<std::uint32_t>()));
    chunk.packed_size = ByteReader(cursor.Take(8)).Read<std::uint64_t>();
    ScanChunk(chunk, cursor);
    cursor.Skip(size - (cursor.position() - begin));
  }

  std::map<std::uint16_t, std::string> types_;  // by the number of their schema
};

class McapFile : public RecordFile {
 public:
  using RecordFile::RecordFile;

  void Scan(BagVisitor& visitor) const override {
    if (Read({0, kMcapMagic.size()}) != kMcapMagic) throw BagDamage("it is not MCAP of version 0");
    McapScan(*this, visitor).Run(kMcapMagic.size(), FindSummary());
  }

 private:
  // A closed file ends with the summary's place, two more fields and the magic.
  [[nodiscard]] std::uint64_t FindSummary() const {
    constexpr std::uint64_t kTailSize = 28;
    if (size() < kTailSize) return 0;
    const std::string tail = Read({size() - kTailSize, kTailSize});
    return tail.ends_with(kMcapMagic) ? ByteReader(tail).Read<std::uint64_t>() : 0;
  }
};

}  // namespace

std::unique_ptr<BagFile> OpenMcapFile(const std::filesystem::path& file) {
  return std::make_unique<McapFile>(file);
}

}  // namespace marvio
