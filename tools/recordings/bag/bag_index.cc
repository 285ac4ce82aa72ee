#include "marvio/tools/recordings/bag/bag_index.h"

#include <map>
#include <ranges>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

// All that is indexed of a message lies within this many bytes of its start.
constexpr std::size_t kMessageHeadSize = 2048;
// zstd gives nothing until it has a whole block, of up to 128 KiB.
constexpr std::size_t kPackedHeadSize = 132 << 10;

bool IsPackedMessage(std::string_view bytes, Serialization serialization) {
  return serialization == Serialization::kCdr && StartsWithZstdFrame(bytes);
}

using TopicsByName = std::map<std::pair<std::string, std::string>, BagTopic>;  // and by type

// Adds one file's messages to the topics.
class BagIndexer : public BagVisitor {
 public:
  BagIndexer(std::size_t file, TopicsByName& topics) : file_(file), topics_(topics) {}

  void OnChannel(std::uint32_t id, const BagChannel& channel) override {
    const std::string type_name = ShortTypeName(channel.type);
    const MessageType type = MessageTypeNamed(type_name);
    const auto entry =
        topics_.try_emplace({channel.topic, type_name}, channel.topic, type_name, type).first;
    channels_[id] = {&entry->second, channel.serialization};
  }

  void OnMessage(std::uint32_t id, Nanoseconds recorded, const MessagePlace& place,
                 const ReadHead& read_head) override {
    const auto channel = channels_.find(id);
    if (channel == channels_.end()) {
      ++orphans_;
      return;
    }
    BagTopic& topic = *channel->second.topic;
    recorded = std::clamp<Nanoseconds>(recorded, 0, 4e18);
    if (topic.type == MessageType::kOther) return topic.stamps.push_back(recorded);
    try {
      AddMessage(channel->second, place, read_head);
    } catch (const BagDamage& damage) {
      if (topic.unreadable++ == 0) topic.fault = damage.what();
    }
    if (topic.type != MessageType::kImu && !topic.HasImages()) return;
    first_ = std::min(first_, recorded);
    last_ = std::max(last_, recorded);
  }

  void OnDamagedChunk(const std::string& text) override {
    if (damaged_chunks_++ == 0) first_damage_ = text;
  }

  void OnEarlyEnd(const std::string& text) override { early_end_ = text; }

  // When the file's sensors were recorded; the last is before the first if it has none.
  [[nodiscard]] Nanoseconds first() const { return first_; }
  [[nodiscard]] Nanoseconds last() const { return last_; }

  void AddNotes(const std::string& file, std::vector<std::string>& notes) const {
    if (damaged_chunks_ > 0) {
      notes.push_back(fmt::format("{}: {} damaged chunks are left out; the first: {}", file,
                                  damaged_chunks_, first_damage_));
    }
    if (orphans_ > 0) {
      notes.push_back(
          fmt::format("{}: {} messages of no known topic are left out", file, orphans_));
    }
    if (!early_end_.empty()) {
      notes.push_back(fmt::format("{}: reading stopped {}; the {:.1f} s before that are used", file,
                                  early_end_, ToSeconds(std::max(last_, first_) - first_)));
    }
  }

 private:
  struct Channel {
    BagTopic* topic;
    Serialization serialization;
  };

  void AddMessage(const Channel& channel, const MessagePlace& place,
                  const ReadHead& read_head) const {
    if (channel.serialization == Serialization::kOther) throw BagDamage("it is not in CDR");
    std::string_view head = read_head(kMessageHeadSize);
    std::string unpacked;
    if (IsPackedMessage(head, channel.serialization)) {
      head = unpacked =
          Decompress(Compression::kZstd, read_head(kPackedHeadSize), kMessageHeadSize);
    }
    MessageReader message(head, channel.serialization);
    BagTopic& topic = *channel.topic;
    if (topic.type == MessageType::kImu) {
      topic.imu.push_back(message.ReadImu());
    } else if (topic.type == MessageType::kCameraInfo) {
      if (!topic.camera_info) topic.camera_info = message.ReadCameraInfo();
    } else if (topic.type == MessageType::kPose || topic.type == MessageType::kPoseOfChild) {
      topic.poses.push_back(message.ReadPose(topic.type));
    } else if (topic.type == MessageType::kOdometry) {
      topic.poses.push_back(message.ReadPose(topic.type));
      const Eigen::Vector3d velocity = message.ReadVelocity();
      if (std::abs(velocity.x()) < 1e6) topic.speeds.push_back({message.stamp(), velocity.x()});
      topic.slides |= !velocity.tail<2>().isZero(0);
    } else if (topic.type == MessageType::kNavSatFix) {
      if (const std::optional<PositionFix> fix = message.ReadFix()) topic.fixes.push_back(*fix);
    } else {
      if (!topic.HasImages()) topic.encoding = message.ReadImageFormat(topic.type).encoding;
      topic.images.push_back({message.stamp(), file_, place, channel.serialization});
    }
    topic.stamps.push_back(message.stamp());
  }

  std::size_t file_;
  TopicsByName& topics_;
  std::map<std::uint32_t, Channel> channels_;
  Nanoseconds first_ = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds last_ = 0;
  int orphans_ = 0;
  int damaged_chunks_ = 0;
  std::string first_damage_;
  std::string early_end_;
};

// A recorder that splits its output goes on in the next file at once.
void CheckBagFollows(const std::filesystem::path& file, Nanoseconds pause) {
  if (pause > ToNanoseconds(-1) && pause < ToNanoseconds(10)) return;
  throw InputError(
      "{}: it begins {:.0f} s {} the end of the file before it, so this folder holds several "
      "recordings; name one of its files",
      file.string(), std::abs(ToSeconds(pause)), pause < 0 ? "before" : "after");
}

}  // namespace

BagIndex IndexBag(const std::vector<std::filesystem::path>& files, bool are_one_recording) {
  BagIndex index;
  TopicsByName topics;
  std::optional<Nanoseconds> last;
  for (const std::filesystem::path& file : files) {
    BagIndexer indexer(index.files.size(), topics);
    try {
      index.files.emplace_back(OpenBagFile(file))->Scan(indexer);
    } catch (const BagDamage& damage) {
      const std::string fault = fmt::format("{}: cannot be read: {}", file.string(), damage.what());
      if (files.size() == 1) throw InputError("{}", fault);
      index.notes.push_back(fault + "; this file is left out");
    }
    indexer.AddNotes(file.string(), index.notes);
    if (are_one_recording || indexer.last() < indexer.first()) continue;
    if (last) CheckBagFollows(file, indexer.first() - *last);
    last = indexer.last();
  }
  index.topics =
      topics | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
  return index;
}

std::string UnpackMessage(std::string bytes, Serialization serialization) {
  if (!IsPackedMessage(bytes, serialization)) return bytes;
  return Decompress(Compression::kZstd, bytes, kMaxChunkSize);
}

}  // namespace marvio
