#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "marvio/factors/imu_types.h"

// The three kinds of data.csv in a EuRoC folder. Each parser returns rows whose stamps strictly
// increase, or throws InputError.

namespace marvio {

struct RowRepairs {
  int duplicates = 0;                // rows with an earlier row's stamp; dropped
  int swapped = 0;                   // rows that came before the row above them; sorted
  std::vector<std::string> cut_off;  // "file:line" of each last row that was not whole; dropped
};

struct ImageRow {
  Nanoseconds stamp = 0;
  std::string file;
};

std::vector<ImuSample> ParseImuTable(std::string_view text, const std::string& file,
                                     RowRepairs& repairs);
std::vector<ImageRow> ParseImageTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs);
// Only the poses. Rows that are NaN or have no orientation are gaps.
std::vector<NavState> ParseTruthTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs);

}  // namespace marvio
