#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "marvio/tools/recordings/bag/messages.h"

namespace marvio {

struct BagImage {
  Nanoseconds stamp = 0;
  std::size_t file = 0;  // in BagIndex::files
  MessagePlace place;
  Serialization serialization = Serialization::kOther;
};

// One topic's messages, in the order of recording and from all of its publishers.
struct BagTopic {
  std::string name;
  std::string type_name;  // as ShortTypeName()
  MessageType type = MessageType::kOther;
  // The headers' stamps. For kOther, which may have no header, these are the times of recording.
  std::vector<Nanoseconds> stamps{};
  int unreadable = 0;   // messages, which are in none of these lists
  std::string fault{};  // of the first of those

  // The type decides which of these is filled.
  std::vector<ImuSample> imu{};
  std::vector<NavState> poses{};
  std::vector<WheelSpeed> speeds{};  // beside an Odometry's poses
  bool slides = false;               // one of those has a velocity to the side or up
  std::vector<PositionFix> fixes{};
  std::vector<BagImage> images{};
  std::string encoding{};                   // of the first image
  std::optional<CameraInfo> camera_info{};  // the first

  [[nodiscard]] bool HasImages() const { return !images.empty(); }
};

// All of a recording but the pixels.
struct BagIndex {
  std::vector<std::unique_ptr<BagFile>> files;
  std::vector<BagTopic> topics;    // sorted by name
  std::vector<std::string> notes;  // on what was damaged
};

// Scans the files of one recording, which are given in their order. Unless they are known to be
// that, files that do not follow each other in time are refused. Throws InputError.
BagIndex IndexBag(const std::vector<std::filesystem::path>& files, bool are_one_recording);

// ROS 2 can compress each message by itself. This undoes that. Throws BagDamage.
std::string UnpackMessage(std::string bytes, Serialization serialization);

}  // namespace marvio
