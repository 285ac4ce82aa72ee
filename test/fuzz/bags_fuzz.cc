// A libFuzzer target for the bags' containers and messages; ./run builds and runs it. Any file must
// be refused with an InputError, or give messages that decode or are named as damaged.

#include <unistd.h>

#include <fstream>

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/bag/image_message.h"
#include "marvio/tools/recordings/bag/message_loader.h"
#include "marvio/tools/recordings/bag/topic_choice.h"
#include "test/tools/recordings/bag/bag_writer.h"

namespace marvio {
namespace {

void WriteBagSeed(Container container, Compression compression) {
  BagWriter bag(container, compression);
  bag.AddImu("/imu", {1, {1, 2, 3}, {4, 5, 6}});
  bag.AddImage("/left/image", 2, {"bayer_rggb16", {4, 4}, 9}, std::string(36, 'x'));
  bag.AddCompressedImage("/right/image", 3, "png", "P5 4 4 255 " + std::string(16, 'x'));
  bag.AddCameraInfo("/left/camera_info", 4, {4, 4, "plumb_bob", {0, 0, 0, 0, 0}});
  bag.AddPose("/truth", "geometry_msgs/TransformStamped", {5});
  bag.Write(
      fmt::format("seeds/{}-{}", std::to_underlying(container), std::to_underlying(compression)));
}

void FuzzBag(const std::string& file) {
  const BagIndex index = IndexBag({file}, true);
  MessageLoader loader(index);
  for (const BagTopic& topic : index.topics) {
    for (const BagImage& image : topic.images) {
      try {
        DecodeImageMessage({loader.Load(image), image.serialization}, topic.type, file, {4, 4});
      } catch (const BagDamage&) {
      }
    }
  }
  ChooseTopics(index, {.cameras = {"/left/image"}, .imu = "imu"}, file);
  ChooseTopics(index, {}, file);
}

}  // namespace
}  // namespace marvio

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using marvio::Compression;
  using enum marvio::Container;
  for (const marvio::Container container : {kRos1, kMcap}) {
    for (const auto compression :
         {Compression::kNone, Compression::kBzip2, Compression::kLz4, Compression::kZstd}) {
      marvio::WriteBagSeed(container, compression);
    }
  }
  std::filesystem::remove("seeds/2-3");
  marvio::WriteBagSeed(kSqlite, Compression::kZstd);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string file = fmt::format("input-{}", getpid());
  std::ofstream(file, std::ios::binary).write(reinterpret_cast<const char*>(data), size);
  try {
    marvio::FuzzBag(file);
  } catch (const marvio::InputError&) {
  }
  return 0;
}
