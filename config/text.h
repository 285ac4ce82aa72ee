#pragma once

#include <charconv>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace marvio {

// Throws InputError if the file cannot be read or is larger than the limit.
std::string ReadTextFile(const std::filesystem::path& file, std::size_t max_mebibytes);

// The number that all of `text` spells, whatever the locale.
template <class Number>
std::optional<Number> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::string Lowercase(std::string_view text);

std::vector<std::string> Split(std::string_view text, char separator);

std::string Join(std::span<const std::string> words, std::string_view separator);

// A user's text, made short and printable enough for a one-line message; and that in quotes.
std::string Printable(std::string_view text);
std::string Quoted(std::string_view text);

// The candidate that takes the fewest edits to reach from `word`. There must be one.
std::string Nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace marvio
