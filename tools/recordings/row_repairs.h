#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/sequence.h"

// What recorders of any format get wrong about a list of stamped rows, and its repair. `source`
// names the list in messages.

namespace marvio {

template <class Row>
std::vector<Nanoseconds> StampsOfRows(const std::vector<Row>& rows) {
  std::vector<Nanoseconds> stamps(rows.size());
  std::ranges::transform(rows, stamps.begin(), &Row::stamp);
  return stamps;
}

template <class Row>
void SortByStamp(std::vector<Row>& rows, RowRepairs& repairs) {
  const auto is_earlier = [](const Row& a, const Row& b) { return a.stamp < b.stamp; };
  const int swapped_before = repairs.swapped;
  for (std::size_t i = 1; i < rows.size(); ++i) repairs.swapped += is_earlier(rows[i], rows[i - 1]);
  if (repairs.swapped > swapped_before) std::ranges::stable_sort(rows, is_earlier);
}

// The rows must be sorted. Throws InputError if most of them would go.
template <class Row>
void DropRepeatedStamps(std::vector<Row>& rows, const std::string& source, RowRepairs& repairs) {
  const std::size_t count = rows.size();
  rows.erase(std::ranges::unique(rows, {}, &Row::stamp).begin(), rows.end());
  if (rows.size() * 4 < count) {
    throw InputError(
        "{}: {} rows have only {} different stamps; has a spreadsheet rounded them, or the "
        "recorder? Use the original file",
        source, count, rows.size());
  }
  repairs.duplicates += static_cast<int>(count - rows.size());
}

// The same for sorted IMU samples. Those that were stamped on arrival, in packets, first get even
// stamps.
void RepairImuStamps(std::vector<ImuSample>& samples, const std::string& source,
                     RowRepairs& repairs);

}  // namespace marvio
