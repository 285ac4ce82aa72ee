#pragma once

#include <string>

namespace marvio {

// What one of the checks behind `marvio verify` found.
struct Finding {
  std::string table;    // whole lines
  std::string verdict;  // one sentence: the figure that decides, and its bar
  bool passed = false;
};

}  // namespace marvio
