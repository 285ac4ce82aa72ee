#pragma once

#include <optional>

#include "marvio/tools/recordings/bag/bag_file.h"

// ROS 1's bag and MCAP are both a row of records, of which some are chunks that hold more records.
// This is how either is walked, and how the walk gets past damage.

namespace marvio {

class RecordFile : public BagFile {
 public:
  explicit RecordFile(const std::filesystem::path& file);
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile() override;

  [[nodiscard]] std::string Read(ByteRange range) const override;
  [[nodiscard]] std::uint64_t size() const;

 private:
  int descriptor_;
};

// The bytes over which a scan moves: a part of the file, which it reads a few pages at a time, or
// an unpacked chunk. Its functions throw BagDamage.
class RecordCursor {
 public:
  RecordCursor(const RecordFile& file, ByteRange part);
  RecordCursor(const BagChunk& chunk, std::string unpacked);

  // The bytes stay valid until the next call.
  std::string_view Take(std::uint64_t count);
  ByteRange Skip(std::uint64_t count);
  // Skips a message, and lets the visitor look into it.
  void VisitMessage(std::uint64_t size, std::uint32_t channel, Nanoseconds recorded,
                    BagVisitor& visitor);

  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] std::uint64_t remaining() const { return end_ - position_; }

 private:
  std::string_view Peek(ByteRange range);

  const RecordFile* file_ = nullptr;  // null if all bytes are in the buffer
  BagChunk chunk_;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::uint64_t position_ = 0;
  std::uint64_t end_ = 0;
};

// What a chunk's record says of the records that follow it.
struct ChunkHeader {
  Compression compression = Compression::kNone;
  std::uint64_t packed_size = 0;
  std::optional<std::uint64_t> size;  // empty if the writer never finished the chunk
  std::uint32_t crc = 0;              // of the unpacked bytes; 0 for none
};

// One pass over a file.
class RecordScan {
 public:
  RecordScan(const RecordFile& file, BagVisitor& visitor) : file_(file), visitor_(visitor) {}
  virtual ~RecordScan() = default;

  // Reads the records from `begin` on. A file that was closed lists its channels once more at
  // `summary`. That list is read first, since a damaged chunk may hold the only other mention.
  void Run(std::uint64_t begin, std::uint64_t summary);

 protected:
  // Moves past one record, and tells the visitor. Returns false for the one that ends the data.
  virtual bool ScanRecord(RecordCursor& cursor) = 0;

  // For ScanRecord() to call when the cursor has come to a chunk's packed bytes.
  void ScanChunk(const ChunkHeader& header, RecordCursor& cursor);

  [[nodiscard]] BagVisitor& visitor() const { return visitor_; }

 private:
  [[nodiscard]] RecordCursor OpenChunk(const ChunkHeader& header, ByteRange packed,
                                       bool is_whole) const;
  void ScanSummary(std::uint64_t summary);

  const RecordFile& file_;
  BagVisitor& visitor_;
  bool may_have_chunk_ = true;
};

}  // namespace marvio
