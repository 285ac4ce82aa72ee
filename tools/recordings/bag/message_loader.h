#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <string>

#include "marvio/tools/recordings/bag/bag_index.h"

namespace marvio {

// Reads whole messages, for several threads at once. It keeps the last few chunks unpacked, so
// each is unpacked once if the messages are asked for in about the order of their recording.
class MessageLoader {
 public:
  // `index` must outlive the loader.
  explicit MessageLoader(const BagIndex& index) : index_(index) {}

  // Throws BagDamage.
  std::string Load(const BagImage& image);

 private:
  struct UnpackedChunk {
    std::size_t file;
    BagChunk chunk;
    std::shared_future<std::string> bytes;
  };

  std::shared_future<std::string> Unpack(std::size_t file, const BagChunk& chunk);

  const BagIndex& index_;
  std::mutex mutex_;
  std::deque<UnpackedChunk> chunks_;  // the newest is first
  std::uint64_t kept_size_ = 0;       // of those
};

}  // namespace marvio
