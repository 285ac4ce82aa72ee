#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace marvio {

// A part of a bag that cannot be read. Unlike an InputError it does not end the command: whoever
// catches it leaves that part out, and tells the user.
class BagDamage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Takes values from the front of some bytes. It throws BagDamage rather than read past their end.
class ByteReader {
 public:
  // With `aligned`, each number lies at a multiple of its size, as in CDR.
  explicit ByteReader(std::string_view bytes, std::endian order = std::endian::little,
                      bool aligned = false)
      : bytes_(bytes), order_(order), aligned_(aligned) {}

  std::string_view Take(std::uint64_t count) {
    if (count > bytes_.size() - position_) throw BagDamage("a field is longer than its record");
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  template <class Number>
  Number Read() {
    if (aligned_) Take(-position_ % sizeof(Number));
    std::array<char, sizeof(Number)> bytes{};
    std::copy_n(Take(sizeof(Number)).begin(), sizeof(Number), bytes.begin());
    if (order_ != std::endian::native) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  // Bytes that follow their count, which has 32 bits.
  std::string_view TakeCounted() { return Take(Read<std::uint32_t>()); }

  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] bool at_end() const { return position_ == bytes_.size(); }

 private:
  std::string_view bytes_;
  std::endian order_;
  bool aligned_;
  std::size_t position_ = 0;
};

}  // namespace marvio
