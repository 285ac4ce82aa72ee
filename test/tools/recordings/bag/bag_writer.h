#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "marvio/tools/recordings/bag/messages.h"

namespace marvio {

enum class Container : std::uint8_t { kRos1, kMcap, kSqlite };

std::string Compress(Compression compression, const std::string& bytes);

// Writes small bags for tests, from the formats' specifications. Each message is recorded 3 ms
// after its stamp.
class BagWriter {
 public:
  // SQLite has no chunks, so there each message is compressed by itself.
  explicit BagWriter(Container container, Compression compression = Compression::kNone,
                     std::endian cdr_order = std::endian::little)
      : container_(container), compression_(compression), cdr_order_(cdr_order) {}

  void AddImu(const std::string& topic, const ImuSample& sample);
  void AddImage(const std::string& topic, Nanoseconds stamp, const ImageFormat& format,
                const std::string& data);
  void AddCompressedImage(const std::string& topic, Nanoseconds stamp, const std::string& format,
                          const std::string& data);
  void AddCameraInfo(const std::string& topic, Nanoseconds stamp, const CameraInfo& info);
  // `type` is the short name of one of the four types that hold a pose.
  void AddPose(const std::string& topic, const std::string& type, const NavState& pose);
  // A NavSatFix. Its position is latitude, longitude and height.
  void AddFix(const std::string& topic, const PositionFix& fix, std::int8_t status = 0);

  // Without `closed`, the file is as a killed recorder leaves it.
  void Write(const std::filesystem::path& file, bool closed = true) const;

 private:
  class Fields;
  struct Message {
    std::size_t channel;
    Nanoseconds recorded;
    std::string bytes;
  };

  [[nodiscard]] Fields Header(Nanoseconds stamp) const;
  void Add(const std::string& topic, const std::string& type, const Fields& fields);
  [[nodiscard]] std::string Ros1Bytes(bool closed) const;
  [[nodiscard]] std::string McapBytes(bool closed) const;
  void WriteSqlite(const std::filesystem::path& file, bool closed) const;

  Container container_;
  Compression compression_;
  std::endian cdr_order_;
  std::vector<std::pair<std::string, std::string>> channels_;  // topic and type
  std::vector<Message> messages_;
};

}  // namespace marvio
