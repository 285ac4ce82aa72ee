#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// How to know a column by its heading, less the unit: "w_RS_S_x" and "gyro_x" both match
// {{"w", "g"}, "x"}. A column may also be known by whole names, in lower case and without blanks
// or underscores. If several headings have such a name, the name that is listed first wins.
struct CsvColumn {
  std::vector<std::string_view> prefixes{};
  std::string_view suffix{};
  std::vector<std::string_view> names{};
};

struct CsvLayout {
  std::string_view description;    // of the columns, for messages
  std::vector<CsvColumn> columns;  // after the stamp, in the order that holds without headings
  // The numbers of fields that a row may have without headings. If there are none, any will do.
  std::vector<std::size_t> widths;
  CsvColumn stamp{{"time", "stamp"}};
  // The length of the stamps' unit, in which they may have decimals. Without one they are whole
  // nanoseconds.
  std::optional<Nanoseconds> stamp_unit{};
};

// The rows of a table whose first column is a stamp, as people and spreadsheets save it: with any
// line ending, separated by commas, semicolons, tabs or spaces, with or without quotes, titles and
// headings. Headings that name every column decide their order. Faults throw InputError.
class CsvReader {
 public:
  // `text` must outlive the reader.
  CsvReader(std::string_view text, std::string file, CsvLayout layout);

  // Moves to the next row; false at the end. A last row that is cut off is left out.
  bool Next();

  // The line of that row, once Next() has come to it; otherwise 0.
  [[nodiscard]] int cut_off_line() const { return cut_off_line_; }

  [[nodiscard]] Nanoseconds Stamp() const;
  [[nodiscard]] long double StampAsWritten() const;  // in the file's own unit
  // Columns count from the first after the stamp.
  [[nodiscard]] std::string_view Text(std::size_t column) const;
  [[nodiscard]] double Number(std::size_t column) const;  // finite

  // The headings of the stamp and then of each column, if they named them all; otherwise none.
  [[nodiscard]] const std::vector<std::string_view>& names() const { return names_; }

  // For a column that a table may lack. Call it at the first row. If a heading names it, returns
  // the number by which it is read from then on.
  std::optional<std::size_t> Find(const CsvColumn& column);

  [[noreturn]] void Fail(std::string_view cause) const;

 private:
  std::string_view TakeLine();
  void SplitFields(std::string_view line);
  void ReadHeadings();
  void ForgetTitle();
  void CheckWidth();
  [[nodiscard]] bool LooksLikeRow() const;
  [[nodiscard]] bool IsCutOff() const;
  [[nodiscard]] Nanoseconds NonIntegerStamp(std::string_view text) const;

  std::string_view rest_;
  std::string file_;
  CsvLayout layout_;
  char line_end_;
  bool ends_within_line_ = false;
  char separator_ = ',';
  int line_ = 0;
  int cut_off_line_ = 0;
  int rows_ = 0;
  std::size_t shortest_last_field_ = std::string_view::npos;  // of those rows
  std::string_view headings_;
  std::vector<std::string_view> names_;
  std::vector<std::string_view> all_names_;  // in the file's order, and with those not read
  std::size_t width_ = 0;                    // of every row; 0 before the first
  std::vector<std::size_t> positions_;       // in a row, of the stamp and then of each column
  std::vector<std::string_view> fields_;
};

}  // namespace marvio
