#include "marvio/config/text.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <numeric>

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

// Levenshtein's distance, one row of its table at a time.
std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string ReadTextFile(const std::filesystem::path& file, std::size_t max_mebibytes) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) throw InputError("{}: {}", file.string(), error.message());
  if (size > max_mebibytes << 20) {
    throw InputError("{}: larger than the limit of {} MiB", file.string(), max_mebibytes);
  }
  std::string text(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text))) {
    throw InputError("{}: {}", file.string(), std::strerror(errno));
  }
  return text;
}

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> words;
  for (std::size_t begin = 0, end = 0; end != text.size(); begin = end + 1) {
    end = std::min(text.find(separator, begin), text.size());
    words.emplace_back(text.substr(begin, end - begin));
  }
  return words;
}

std::string Join(std::span<const std::string> words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += separator;
    text += word;
  }
  return text;
}

std::string Printable(std::string_view text) {
  constexpr std::size_t kMaxLength = 60;
  std::string shown(text.substr(0, kMaxLength));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text.size() > kMaxLength ? shown + "..." : shown;
}

std::string Quoted(std::string_view text) { return fmt::format("'{}'", Printable(text)); }

std::string Nearest(std::string_view word, std::span<const std::string> candidates) {
  word = word.substr(0, 200);
  return *std::min_element(candidates.begin(), candidates.end(),
                           [&](const std::string& a, const std::string& b) {
                             return EditDistance(word, a) < EditDistance(word, b);
                           });
}

}  // namespace marvio
