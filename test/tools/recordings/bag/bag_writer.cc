#include "test/tools/recordings/bag/bag_writer.h"

#include <bzlib.h>
#include <fmt/core.h>
#include <lz4frame.h>
#include <sqlite3.h>
#include <zlib.h>
#include <zstd.h>

#include <fstream>
#include <ranges>

namespace marvio {
namespace {

constexpr int kMessagesInChunk = 12;

template <class Number>
std::string RawBytes(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

std::string Counted(const std::string& bytes) {
  return RawBytes<std::uint32_t>(bytes.size()) + bytes;
}

std::string Ros1Record(char op, const std::vector<std::string>& fields, const std::string& data) {
  std::string header = Counted(std::string("op=") + op);
  for (const std::string& field : fields) header += Counted(field);
  return Counted(header) + Counted(data);
}

std::string McapRecord(char op, const std::string& fields) {
  return op + RawBytes<std::uint64_t>(fields.size()) + fields;
}

std::string NameOfCompression(Compression compression, const char* none) {
  return std::array{none, "bz2", "lz4", "zstd"}[std::to_underlying(compression)];
}

}  // namespace

std::string Compress(Compression compression, const std::string& bytes) {
  if (compression == Compression::kNone) return bytes;
  std::string packed(2 * bytes.size() + 1000, '\0');
  unsigned size = packed.size();
  if (compression == Compression::kBzip2) {
    BZ2_bzBuffToBuffCompress(packed.data(), &size, const_cast<char*>(bytes.data()), bytes.size(), 1,
                             0, 0);
  } else if (compression == Compression::kLz4) {
    LZ4F_preferences_t preferences{};
    preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
    size = LZ4F_compressFrame(packed.data(), size, bytes.data(), bytes.size(), &preferences);
  } else {
    size = ZSTD_compress(packed.data(), size, bytes.data(), bytes.size(), 1);
  }
  return packed.substr(0, size);
}

class BagWriter::Fields {
 public:
  Fields(bool is_cdr, std::endian order) : is_cdr_(is_cdr), order_(order) {}

  template <class Number>
  Fields& Put(Number number) {
    if (is_cdr_) bytes_.append(-bytes_.size() % sizeof(Number), '\xEE');
    std::string raw = RawBytes(number);
    if (order_ != std::endian::native) std::ranges::reverse(raw);
    bytes_ += raw;
    return *this;
  }
  Fields& Numbers(const auto& numbers) {
    for (const double number : numbers) Put(number);
    return *this;
  }
  Fields& Zeros(int count) { return Numbers(std::vector<double>(count)); }
  Fields& Data(const std::string& data) {
    Put<std::uint32_t>(data.size()).bytes_ += data;
    return *this;
  }
  Fields& Text(std::string_view text) {
    return Data(std::string(text) + std::string(is_cdr_ ? 1 : 0, '\0'));
  }

  [[nodiscard]] std::string bytes() const {
    return (is_cdr_ ? std::string{0, order_ == std::endian::little, 0, 0} : "") + bytes_;
  }

  Nanoseconds stamp = 0;

 private:
  bool is_cdr_;
  std::endian order_;
  std::string bytes_;
};

BagWriter::Fields BagWriter::Header(Nanoseconds stamp) const {
  Fields fields(container_ != Container::kRos1, cdr_order_);
  fields.stamp = stamp;
  if (container_ == Container::kRos1) fields.Put<std::uint32_t>(messages_.size());
  fields.Put<std::uint32_t>(stamp / 1'000'000'000).Put<std::uint32_t>(stamp % 1'000'000'000);
  // Names of all lengths put the fields behind them at all alignments.
  return fields.Text(std::string(messages_.size() % 9, 'f'));
}

void BagWriter::Add(const std::string& topic, const std::string& type, const Fields& fields) {
  std::pair channel(topic, type);
  if (container_ != Container::kRos1) channel.second.insert(type.find('/'), "/msg");
  if (!std::ranges::contains(channels_, channel)) channels_.push_back(channel);
  messages_.emplace_back(std::ranges::find(channels_, channel) - channels_.begin(),
                         fields.stamp + 3'000'000, fields.bytes());
}

void BagWriter::AddImu(const std::string& topic, const ImuSample& sample) {
  Add(topic, "sensor_msgs/Imu",
      Header(sample.stamp).Zeros(13).Numbers(sample.gyro).Zeros(9).Numbers(sample.accel).Zeros(9));
}

void BagWriter::AddImage(const std::string& topic, Nanoseconds stamp, const ImageFormat& format,
                         const std::string& data) {
  Fields fields = Header(stamp);
  fields.Put(format.size.height).Put(format.size.width).Text(format.encoding);
  fields.Put(format.is_big_endian).Put<std::uint32_t>(format.step).Data(data);
  Add(topic, "sensor_msgs/Image", fields);
}

void BagWriter::AddCompressedImage(const std::string& topic, Nanoseconds stamp,
                                   const std::string& format, const std::string& data) {
  Add(topic, "sensor_msgs/CompressedImage", Header(stamp).Text(format).Data(data));
}

void BagWriter::AddCameraInfo(const std::string& topic, Nanoseconds stamp, const CameraInfo& info) {
  Fields fields = Header(stamp);
  fields.Put(info.height).Put(info.width).Text(info.distortion_model);
  fields.Put<std::uint32_t>(info.d.size()).Numbers(info.d);
  fields.Numbers(info.k).Numbers(info.r).Numbers(info.p).Put(info.binning_x).Put(info.binning_y);
  fields.Put(info.roi.x).Put(info.roi.y).Put(info.roi.height).Put(info.roi.width).Put(false);
  Add(topic, "sensor_msgs/CameraInfo", fields);
}

void BagWriter::AddPose(const std::string& topic, const std::string& type, const NavState& pose) {
  Fields fields = Header(pose.stamp);
  if (!type.contains("Pose")) fields.Text("body");
  fields.Numbers(pose.position).Numbers(pose.world_from_imu.coeffs());
  fields.Zeros(type.contains("Covariance") || type.contains("Odom") ? 36 : 0);
  if (type.contains("Odom")) fields.Numbers(pose.velocity).Zeros(3 + 36);
  Add(topic, type, fields);
}

void BagWriter::AddFix(const std::string& topic, const PositionFix& fix, std::int8_t status) {
  Fields fields = Header(fix.stamp);
  fields.Put(status).Put(std::uint16_t{1}).Numbers(fix.position);
  Add(topic, "sensor_msgs/NavSatFix",
      fields.Numbers(fix.covariance.reshaped()).Put(std::uint8_t{3}));
}

void BagWriter::Write(const std::filesystem::path& file, bool closed) const {
  create_directories(file.parent_path());
  if (container_ == Container::kSqlite) return WriteSqlite(file, closed);
  std::ofstream(file, std::ios::binary)
      << (container_ == Container::kRos1 ? Ros1Bytes(closed) : McapBytes(closed));
}

std::string BagWriter::Ros1Bytes(bool closed) const {
  std::string connections;
  for (const auto& [id, channel] : std::views::enumerate(channels_)) {
    connections += Ros1Record(7, {"conn=" + RawBytes<std::uint32_t>(id), "topic=" + channel.first},
                              Counted("md5sum=*") + Counted("type=" + channel.second));
  }
  std::string chunks;
  for (const auto chunk : messages_ | std::views::chunk(kMessagesInChunk)) {
    std::string records = chunks.empty() ? connections : "";
    for (const Message& message : chunk) {
      const std::string time = RawBytes<std::uint32_t>(message.recorded / 1'000'000'000) +
                               RawBytes<std::uint32_t>(message.recorded % 1'000'000'000);
      records += Ros1Record(2, {"conn=" + RawBytes<std::uint32_t>(message.channel), "time=" + time},
                            message.bytes);
    }
    const std::string packed = Compress(compression_, records);
    const bool is_open = !closed && chunk.end() == messages_.end();
    chunks += Ros1Record(5,
                         {"compression=" + NameOfCompression(compression_, "none"),
                          "size=" + RawBytes<std::uint32_t>(is_open ? 0 : records.size())},
                         is_open ? "" : packed);
    chunks += is_open ? packed : Ros1Record(4, {}, "an index of the chunk");
  }
  const auto start = [](std::uint64_t index) {
    return "#ROSBAG V2.0\n" + Ros1Record(3, {"index_pos=" + RawBytes(index)}, "    ");
  };
  if (!closed) return start(0) + chunks;
  return start(start(0).size() + chunks.size()) + chunks + connections + Ros1Record(6, {}, "");
}

std::string BagWriter::McapBytes(bool closed) const {
  const std::string magic = "\x89MCAP0\r\n";
  std::string channels;
  for (const auto& [id, channel] : std::views::enumerate(channels_)) {
    const std::string schema = RawBytes<std::uint16_t>(id + 1);
    channels += McapRecord(3, schema + Counted(channel.second) + Counted("ros2msg") + Counted(""));
    channels += McapRecord(4, RawBytes<std::uint16_t>(id) + schema + Counted(channel.first) +
                                  Counted("cdr") + Counted(""));
  }
  std::string bytes = magic + McapRecord(1, Counted("ros2") + Counted("test"));
  for (const auto chunk : messages_ | std::views::chunk(kMessagesInChunk)) {
    std::string records = chunk.begin() == messages_.begin() ? channels : "";
    for (const Message& message : chunk) {
      records += McapRecord(5, RawBytes<std::uint16_t>(message.channel) + RawBytes(0U) +
                                   RawBytes(message.recorded) + RawBytes(0L) + message.bytes);
    }
    const std::string packed = Compress(compression_, records);
    const std::uint32_t crc = crc32_z(0, reinterpret_cast<Bytef*>(records.data()), records.size());
    bytes += McapRecord(6, std::string(16, '\0') + RawBytes(records.size()) + RawBytes(crc) +
                               Counted(NameOfCompression(compression_, "")) +
                               RawBytes(packed.size()) + packed);
    bytes += McapRecord(7, "an index of the chunk");
  }
  if (!closed) return bytes;
  bytes += McapRecord(15, RawBytes(0U));
  return bytes + channels + McapRecord(2, RawBytes(bytes.size()) + std::string(12, '\0')) + magic;
}

// One that is not closed has all its rows in the write-ahead log.
void BagWriter::WriteSqlite(const std::filesystem::path& file, bool closed) const {
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, closed ? 0 : 1, nullptr);
  std::string script =
      "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; BEGIN;"
      "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);"
      "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data BLOB);";
  for (const auto& [id, channel] : std::views::enumerate(channels_)) {
    script += fmt::format("INSERT INTO topics VALUES({}, '{}', '{}', 'cdr');", id, channel.first,
                          channel.second);
  }
  sqlite3_exec(database, script.c_str(), nullptr, nullptr, nullptr);
  sqlite3_stmt* insert = nullptr;
  sqlite3_prepare_v2(database, "INSERT INTO messages VALUES(NULL, ?, ?, ?)", -1, &insert, nullptr);
  for (const Message& message : messages_) {
    const std::string bytes = Compress(compression_, message.bytes);
    sqlite3_bind_int(insert, 1, message.channel);
    sqlite3_bind_int64(insert, 2, message.recorded);
    sqlite3_bind_blob(insert, 3, bytes.data(), bytes.size(), nullptr);
    sqlite3_step(insert);
    sqlite3_reset(insert);
  }
  sqlite3_finalize(insert);
  sqlite3_exec(database, "COMMIT", nullptr, nullptr, nullptr);
  sqlite3_close(database);
}

}  // namespace marvio
