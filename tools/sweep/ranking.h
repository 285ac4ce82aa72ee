#pragma once

#include <span>
#include <string>
#include <vector>

#include "marvio/tools/sweep/jobs.h"

namespace marvio {

using TextTable = std::vector<std::vector<std::string>>;  // the first row holds the headings

struct SweepResults {
  // A row for each config, with means over its successful runs. Those with the fewest failures
  // come first, so that none wins by failing on the hard sequences; then the lowest ATE.
  TextTable ranking;
  TextTable runs;  // a row for each job
  std::vector<std::string> failures;
};

SweepResults CollectResults(const Grid& grid, std::span<const SweepJob> jobs);

std::string FormatAligned(const TextTable& table);
std::string FormatCsv(const TextTable& table);

}  // namespace marvio
