#include "marvio/tools/recordings/bag/compression.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "marvio/config/text.h"
#include "marvio/tools/recordings/bag/byte_reader.h"

namespace marvio {
namespace {

Decompressor MakeBzip2Decompressor() {
  // The library keeps the stream's address, so the stream must not move.
  const std::shared_ptr<bz_stream> stream(new bz_stream{}, [](bz_stream* old) {
    BZ2_bzDecompressEnd(old);
    delete old;
  });
  if (BZ2_bzDecompressInit(stream.get(), 0, 0) != BZ_OK) throw std::bad_alloc();
  return [stream, status = BZ_OK](std::string_view& input, std::span<char> output) mutable {
    if (status == BZ_STREAM_END) return 0UZ;
    stream->next_in = const_cast<char*>(input.data());
    stream->avail_in = input.size();
    stream->next_out = output.data();
    stream->avail_out = output.size();
    status = BZ2_bzDecompress(stream.get());
    if (status != BZ_OK && status != BZ_STREAM_END) throw BagDamage("bzip2 cannot unpack it");
    input.remove_prefix(input.size() - stream->avail_in);
    return output.size() - stream->avail_out;
  };
}

Decompressor MakeLz4Decompressor() {
  LZ4F_dctx* created = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION))) throw std::bad_alloc();
  const std::shared_ptr<LZ4F_dctx> context(created, LZ4F_freeDecompressionContext);
  return [context](std::string_view& input, std::span<char> output) {
    std::size_t read = input.size();
    std::size_t written = output.size();
    if (LZ4F_isError(LZ4F_decompress(context.get(), output.data(), &written, input.data(), &read,
                                     nullptr))) {
      throw BagDamage("lz4 cannot unpack it");
    }
    input.remove_prefix(read);
    return written;
  };
}

Decompressor MakeZstdDecompressor() {
  const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return [context](std::string_view& input, std::span<char> output) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    if (ZSTD_isError(ZSTD_decompressStream(context.get(), &to, &from))) {
      throw BagDamage("zstd cannot unpack it");
    }
    input.remove_prefix(from.pos);
    return to.pos;
  };
}

}  // namespace

Compression CompressionNamed(std::string_view name) {
  if (name.empty() || name == "none") return Compression::kNone;
  if (name == "bz2") return Compression::kBzip2;
  if (name == "lz4") return Compression::kLz4;
  if (name == "zstd") return Compression::kZstd;
  throw BagDamage("the compression " + Quoted(name) + " is not bz2, lz4 or zstd");
}

bool StartsWithZstdFrame(std::string_view bytes) { return bytes.starts_with("\x28\xB5\x2F\xFD"); }

Decompressor MakeDecompressor(Compression compression) {
  switch (compression) {
    case Compression::kBzip2:
      return MakeBzip2Decompressor();
    case Compression::kLz4:
      return MakeLz4Decompressor();
    case Compression::kZstd:
      return MakeZstdDecompressor();
    case Compression::kNone:
      break;
  }
  throw std::logic_error("there is nothing to decompress");
}

std::string Decompress(Compression compression, std::string_view packed, std::size_t limit) {
  Decompressor decompress = MakeDecompressor(compression);
  std::string bytes;
  // The limit may come from a damaged file, so memory is taken only as the stream fills it.
  std::size_t room = std::min(limit, std::max(4 * packed.size(), 1UZ << 20));
  std::size_t size = 0;
  while (size < limit) {
    if (size == room) room = std::min(limit, 2 * room);
    bytes.resize_and_overwrite(room, [&](char*, std::size_t) { return room; });
    const std::size_t unread = packed.size();
    const std::size_t written = decompress(packed, std::span(bytes).subspan(size));
    if (written == 0 && packed.size() == unread) break;
    size += written;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace marvio
