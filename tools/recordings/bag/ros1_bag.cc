// Version 2.0 of ROS 1's bag format. A record is a header and its data, each after its length, and
// a header is a list of "name=value".

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/bag/byte_reader.h"
#include "marvio/tools/recordings/bag/containers.h"
#include "marvio/tools/recordings/bag/record_file.h"

namespace marvio {
namespace {

constexpr std::string_view kRos1Magic = "#ROSBAG V2.0\n";

enum class Ros1Op : std::uint8_t { kMessage = 2, kChunk = 5, kChunkInfo = 6, kConnection = 7 };

class Ros1Fields {
 public:
  explicit Ros1Fields(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::optional<std::string_view> Find(std::string_view name) const {
    for (ByteReader reader(bytes_); !reader.at_end();) {
      const std::string_view field = reader.TakeCounted();
      if (field.starts_with(name) && field.substr(name.size()).starts_with('=')) {
        return field.substr(name.size() + 1);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string_view Text(std::string_view name) const {
    if (const auto value = Find(name)) return *value;
    throw BagDamage(fmt::format("a record lacks its field '{}'", name));
  }

  template <class Number>
  [[nodiscard]] Number Read(std::string_view name) const {
    return ByteReader(Text(name)).Read<Number>();
  }

  [[nodiscard]] Nanoseconds Time(std::string_view name) const {
    ByteReader reader(Text(name));
    const Nanoseconds seconds = reader.Read<std::uint32_t>();
    return seconds * 1'000'000'000 + reader.Read<std::uint32_t>();
  }

 private:
  std::string bytes_;
};

std::uint32_t TakeRos1Length(RecordCursor& cursor) {
  return ByteReader(cursor.Take(4)).Read<std::uint32_t>();
}

class Ros1Scan : public RecordScan {
 public:
  using RecordScan::RecordScan;

 private:
  bool ScanRecord(RecordCursor& cursor) override {
    const Ros1Fields header(cursor.Take(TakeRos1Length(cursor)));
    const std::uint32_t size = TakeRos1Length(cursor);
    switch (header.Read<Ros1Op>("op")) {
      case Ros1Op::kMessage:
        cursor.VisitMessage(size, header.Read<std::uint32_t>("conn"), header.Time("time"),
                            visitor());
        return true;
      case Ros1Op::kChunk:
        ScanChunk(ReadChunkHeader(header, size), cursor);
        return true;
      case Ros1Op::kConnection:
        visitor().OnChannel(
            header.Read<std::uint32_t>("conn"),
            {std::string(header.Text("topic")),
             std::string(Ros1Fields(cursor.Take(size)).Text("type")), Serialization::kRos1});
        return true;
      case Ros1Op::kChunkInfo:  // only the index at the end has these
        return false;
    }
    cursor.Skip(size);
    return true;
  }

  // The recorder writes zeros for both sizes, and comes back to them when the chunk is full.
  static ChunkHeader ReadChunkHeader(const Ros1Fields& header, std::uint32_t packed_size) {
    ChunkHeader chunk{CompressionNamed(header.Text("compression")), packed_size, std::nullopt};
    if (packed_size > 0) chunk.size = header.Read<std::uint32_t>("size");
    return chunk;
  }
};

class Ros1Bag : public RecordFile {
 public:
  using RecordFile::RecordFile;

  void Scan(BagVisitor& visitor) const override {
    RecordCursor cursor(*this, {0, size()});
    if (cursor.Take(kRos1Magic.size()) != kRos1Magic) {
      throw BagDamage("it is not of version 2.0; convert it with `rosbag fix`");
    }
    const Ros1Fields header(cursor.Take(TakeRos1Length(cursor)));
    if (header.Find("encryptor").value_or("").contains("Aes")) {
      throw BagDamage("it is encrypted; use `rosbag decrypt` first");
    }
    Ros1Scan(*this, visitor).Run(kRos1Magic.size(), header.Read<std::uint64_t>("index_pos"));
  }
};

}  // namespace

std::unique_ptr<BagFile> OpenRos1Bag(const std::filesystem::path& file) {
  return std::make_unique<Ros1Bag>(file);
}

}  // namespace marvio
