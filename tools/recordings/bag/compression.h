#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace marvio {

enum class Compression : std::uint8_t { kNone, kBzip2, kLz4, kZstd };

// From the name that ROS 1 or MCAP gives it. Throws BagDamage for any other.
Compression CompressionNamed(std::string_view name);

bool StartsWithZstdFrame(std::string_view bytes);

// Unpacks one stream, piece by piece. Each call fills what it can of `output`, drops what it has
// used from `input`, and returns how many bytes it wrote. It throws BagDamage.
using Decompressor =
    std::move_only_function<std::size_t(std::string_view& input, std::span<char> output)>;
Decompressor MakeDecompressor(Compression compression);

// The first `limit` bytes of what `packed` holds. A stream that was cut short gives those that are
// there. Throws BagDamage.
std::string Decompress(Compression compression, std::string_view packed, std::size_t limit);

}  // namespace marvio
