#include "marvio/tools/recordings/bag/message_loader.h"

namespace marvio {
namespace {

// The two images of a frame may lie some chunks apart, and each thread is at another frame.
constexpr std::size_t kFewestChunksKept = 2;
constexpr std::uint64_t kChunkBytesKept = 16 << 20;

}  // namespace

std::string MessageLoader::Load(const BagImage& image) {
  const auto& [chunk, range] = image.place;
  if (chunk.compression == Compression::kNone) {
    return UnpackMessage(index_.files[image.file]->Read(range), image.serialization);
  }
  const std::shared_future<std::string> unpacked = Unpack(image.file, chunk);
  ByteReader bytes(unpacked.get());
  bytes.Take(range.offset);
  return UnpackMessage(std::string(bytes.Take(range.size)), image.serialization);
}

// The work is deferred to the first thread that wants the bytes, so no lock is held during it.
std::shared_future<std::string> MessageLoader::Unpack(std::size_t file, const BagChunk& chunk) {
  const std::scoped_lock lock(mutex_);
  for (const UnpackedChunk& kept : chunks_) {
    if (kept.file == file && kept.chunk.packed.offset == chunk.packed.offset) return kept.bytes;
  }
  const auto unpack = [&bag = *index_.files[file], chunk] {
    return Decompress(chunk.compression, bag.Read(chunk.packed), chunk.size);
  };
  chunks_.emplace_front(file, chunk, std::async(std::launch::deferred, unpack));
  kept_size_ += chunk.size;
  while (chunks_.size() > kFewestChunksKept && kept_size_ > kChunkBytesKept) {
    kept_size_ -= chunks_.back().chunk.size;
    chunks_.pop_back();
  }
  return chunks_.front().bytes;
}

}  // namespace marvio
