#pragma once

#include <span>
#include <string>
#include <vector>

#include "marvio/tools/sweep/jobs.h"

namespace marvio {

using TextTable = std::vector<std::vector<std::string>>;  // the first row holds the headings

struct SweepResults {
  // A row for each config. Those with the fewest failures come first, so that none wins by failing
  // on the hard sequences; then the lowest ATE. All means in a column are over the same sequences:
  // those that gave the figure with every config that has the fewest failures. A config that lacks
  // one of them has no mean.
  TextTable ranking;
  TextTable runs;                           // a row for each job
  std::vector<std::optional<double>> ates;  // likewise
  std::vector<std::string> failures;
  std::vector<std::string> left_out;  // sequences with figures that the means do not include
};

SweepResults CollectResults(const Grid& grid, std::span<const SweepJob> jobs);

std::string FigureCell(std::optional<double> number, int decimals);  // empty for none
std::string FormatAligned(const TextTable& table);
std::string FormatCsv(const TextTable& table);

}  // namespace marvio
