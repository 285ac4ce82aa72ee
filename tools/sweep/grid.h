#pragma once

#include <span>
#include <string>
#include <vector>

namespace marvio {

// Every combination of the values in words such as "window.size=8,10,12".
struct Grid {
  std::vector<std::string> fixed;                // "key=value" for each key with one value
  std::vector<std::string> keys;                 // those with several
  std::vector<std::vector<std::string>> points;  // a value for each key; the last changes fastest

  // "key=value" for each of `keys`.
  [[nodiscard]] std::vector<std::string> Assignments(std::size_t point) const;
};

// Throws InputError for an unknown or repeated key, and for a value that is repeated or not valid.
Grid ParseGrid(std::span<const std::string> words);

}  // namespace marvio
