#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "marvio/factors/imu_types.h"
#include "marvio/tools/recordings/bag/compression.h"

// What the three containers of ROS have in common: ROS 1's bag, SQLite and MCAP. Each holds
// messages on numbered channels, and knows nothing of what a message says.

namespace marvio {

// The most that one message or one unpacked chunk may hold.
inline constexpr std::size_t kMaxChunkSize = 512UZ << 20;

// How a message's fields are laid out: as ROS 1 does it, in ROS 2's CDR, or in some other way.
enum class Serialization : std::uint8_t { kRos1, kCdr, kOther };

// From the name that ROS 2 or MCAP gives it.
Serialization SerializationNamed(std::string_view name);

struct BagChannel {
  std::string topic;
  std::string type;  // "sensor_msgs/Imu" or "sensor_msgs/msg/Imu"
  Serialization serialization = Serialization::kOther;
};

// Some bytes of a file. In SQLite, `offset` is the number of their row.
struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Many records that were compressed together.
struct BagChunk {
  Compression compression = Compression::kNone;
  ByteRange packed;
  std::uint64_t size = 0;  // when unpacked; at most this, if the chunk was cut short
};

struct MessagePlace {
  BagChunk chunk;
  ByteRange bytes;  // in the unpacked chunk, or in the file if there is no compression
};

// Is told what a file holds, in the file's order.
class BagVisitor {
 public:
  // Gives a message's first `count` bytes, or all of a shorter one, until it is called again.
  // Throws BagDamage.
  using ReadHead = std::function<std::string_view(std::size_t count)>;

  virtual ~BagVisitor() = default;

  // A channel may come more than once, and in a damaged file a message may lack its channel.
  virtual void OnChannel(std::uint32_t id, const BagChannel& channel) = 0;
  virtual void OnMessage(std::uint32_t channel, Nanoseconds recorded, const MessagePlace& place,
                         const ReadHead& read_head) = 0;
  // Each text names a place in the file and the cause. The scan goes on after the first of these,
  // and ends with the second.
  virtual void OnDamagedChunk(const std::string& text) = 0;
  virtual void OnEarlyEnd(const std::string& text) = 0;
};

class BagFile {
 public:
  virtual ~BagFile() = default;

  // Goes through the file from its start, and needs no index. Only what the visitor asks for is
  // read of a message that is not compressed. Throws BagDamage if the file is of no use at all.
  virtual void Scan(BagVisitor& visitor) const = 0;

  // Bytes as they are stored. Several threads may call it at once. Throws BagDamage.
  [[nodiscard]] virtual std::string Read(ByteRange range) const = 0;
};

// Whether the file begins as one of the containers does, or is named like one that ROS 2 has
// compressed whole.
bool IsBagFile(const std::filesystem::path& file);

// A file that was compressed whole is first unpacked into the temporary folder, where it takes
// room until it is closed. Throws InputError.
std::unique_ptr<BagFile> OpenBagFile(const std::filesystem::path& file);

}  // namespace marvio
