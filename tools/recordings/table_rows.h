#pragma once

#include "marvio/tools/recordings/csv_reader.h"
#include "marvio/tools/recordings/row_repairs.h"

// From a table's text to its rows, sorted by their stamps.

namespace marvio {

// `read_row` takes a CsvReader, and gives its row or, for a gap, nothing.
template <class Row, class ReadRow>
std::vector<Row> ParseSortedRows(std::string_view text, const std::string& file,
                                 const CsvLayout& layout, RowRepairs& repairs, ReadRow read_row) {
  std::vector<Row> rows;
  rows.reserve(text.size() / 80);
  CsvReader csv(text, file, layout);
  while (csv.Next()) {
    if (std::optional<Row> row = read_row(csv)) rows.push_back(std::move(*row));
  }
  if (csv.cut_off_line() > 0) {
    repairs.cut_off.push_back(fmt::format("{}:{}", file, csv.cut_off_line()));
  }
  SortByStamp(rows, repairs);
  return rows;
}

// For a table with one row for each stamp.
template <class Row, class ReadRow>
std::vector<Row> ParseRows(std::string_view text, const std::string& file, const CsvLayout& layout,
                           RowRepairs& repairs, ReadRow read_row) {
  std::vector<Row> rows = ParseSortedRows<Row>(text, file, layout, repairs, read_row);
  DropRepeatedStamps(rows, file, repairs);
  return rows;
}

}  // namespace marvio
