#include "marvio/tools/recordings/csv_reader.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

// Far enough below the type's limit that sums and differences of stamps cannot overflow.
constexpr Nanoseconds kMaxStamp = 4'000'000'000'000'000'000;
constexpr std::size_t kMaxCsvLineLength = 4096;

std::string_view Trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// A comma comes last, because beside another separator it is a decimal mark.
char FindSeparator(std::string_view line) {
  for (const char separator : {';', '|'}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  const std::size_t comma = line.find(',');
  if (line.find('\t') < comma && line.find("\t,") == std::string_view::npos) return '\t';
  return comma == std::string_view::npos ? ' ' : ',';
}

template <class Number>
std::optional<Number> ParseWithDecimalComma(std::string_view text) {
  std::string with_point(text);
  std::replace(with_point.begin(), with_point.end(), ',', '.');
  return ParseNumber<Number>(with_point);
}

constexpr std::size_t kNoMatch = std::string_view::npos;

// The lower, the better the heading fits the column.
std::size_t RankHeading(std::string_view heading, const CsvColumn& column) {
  heading.remove_prefix(std::min(heading.find_first_not_of("#% "), heading.size()));
  std::string name = Lowercase(Trimmed(heading.substr(0, heading.find_first_of("[("))));
  const auto is_prefix = [&](std::string_view prefix) { return name.starts_with(prefix); };
  if (name.ends_with(column.suffix) && std::ranges::any_of(column.prefixes, is_prefix)) return 0;
  std::erase_if(name, [](char c) { return c == ' ' || c == '_'; });
  const auto whole = std::ranges::find(column.names, name);
  return whole == column.names.end() ? kNoMatch : whole - column.names.begin();
}

std::size_t BestHeading(const std::vector<std::string_view>& headings, const CsvColumn& column,
                        const std::vector<std::size_t>& taken) {
  std::vector<std::size_t> ranks;
  ranks.reserve(headings.size());
  for (const std::string_view heading : headings) ranks.push_back(RankHeading(heading, column));
  for (const std::size_t position : taken) ranks[position] = kNoMatch;
  const auto best = std::ranges::min_element(ranks);
  return best == ranks.end() || *best == kNoMatch ? kNoMatch : best - ranks.begin();
}

}  // namespace

CsvReader::CsvReader(std::string_view text, std::string file, CsvLayout layout)
    : rest_(text),
      file_(std::move(file)),
      layout_(std::move(layout)),
      line_end_(text.find('\n') == std::string_view::npos ? '\r' : '\n'),
      positions_(layout_.columns.size() + 1) {
  std::iota(positions_.begin(), positions_.end(), 0);
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  if (rest_.substr(0, 256).find('\0') != std::string_view::npos) {
    throw InputError("{}: this is UTF-16 or not text; save it as CSV in UTF-8", file_);
  }
  // A file that was being written when the power failed may end in zeros.
  rest_ = rest_.substr(0, rest_.find_last_not_of('\0') + 1);
  ends_within_line_ = !rest_.ends_with('\n') && !rest_.ends_with('\r');
}

bool CsvReader::Next() {
  while (!rest_.empty()) {
    const std::string_view line = TakeLine();
    if (width_ == 0) separator_ = FindSeparator(line);
    SplitFields(line);
    if (fields_.empty()) continue;
    // These begin like a comment, but the row was data.
    for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
      if (fields_.front() == error) Fail(fmt::format("the stamp is a spreadsheet's {}", error));
    }
    if (width_ == 0 && !line.starts_with('#')) ForgetTitle();
    if (width_ == 0 && (line.starts_with('#') || !LooksLikeRow())) {
      ReadHeadings();
      headings_ = line;
    } else if (!line.starts_with('#') && line != headings_) {
      if (IsCutOff()) {
        cut_off_line_ = line_;
        return false;
      }
      CheckWidth();
      ++rows_;
      shortest_last_field_ = std::min(shortest_last_field_, fields_.back().size());
      return true;
    }
  }
  if (width_ == 0) throw InputError("{}: no rows of {}", file_, layout_.description);
  return false;
}

std::string_view CsvReader::TakeLine() {
  const std::string_view line = rest_.substr(0, rest_.find(line_end_));
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  ++line_;
  if (line.size() > kMaxCsvLineLength) {
    Fail(fmt::format("the line is longer than the limit of {} bytes", kMaxCsvLineLength));
  }
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

void CsvReader::SplitFields(std::string_view line) {
  fields_.clear();
  while (!line.empty()) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    const std::size_t closing_quote = line.starts_with('"') ? line.find('"', 1) : 0;
    const std::size_t end = std::min(line.find(separator_, closing_quote), line.size());
    std::string_view field = Trimmed(line.substr(0, end));
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"') {
      field = Trimmed(field.substr(1, field.size() - 2));
    }
    fields_.push_back(field);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

// Tells the first row, even a damaged one, from a title, which may begin with a number too.
bool CsvReader::LooksLikeRow() const {
  if (positions_[0] >= fields_.size()) return false;
  const auto is_number = [](std::string_view field) {
    return ParseWithDecimalComma<long double>(field).has_value();
  };
  const bool is_prose = separator_ == ' ' && fields_.size() > 2 && !is_number(fields_[1]);
  const std::size_t numbers = std::ranges::count_if(fields_, is_number);
  const bool lacks_only_stamp =
      fields_.size() == positions_.size() && numbers > 1 && numbers + 1 == fields_.size();
  const bool has_numbers = numbers >= 6 || lacks_only_stamp;
  const std::string last = Lowercase(fields_.back());
  const bool has_image = fields_.size() == 2 && (last.ends_with(".png") || last.ends_with(".pgm") ||
                                                 last.ends_with(".jpg"));
  // In a table of stamps a row's place counts, so a first row with a bad stamp must not go unseen.
  const bool follows_headings = layout_.columns.empty() && !names_.empty() && numbers > 0;
  return has_numbers || has_image || follows_headings ||
         (is_number(fields_[positions_[0]]) && !is_prose);
}

// A recorder that is killed stops anywhere in its last row, even within the last value. But a whole
// row may lack its line ending too, so the value itself has to show the cut.
bool CsvReader::IsCutOff() const {
  if (rows_ == 0 || rest_.find_first_not_of(" \t\r\n") != std::string_view::npos) return false;
  if (fields_.size() != width_) return fields_.size() < width_;
  if (!ends_within_line_ || !rest_.empty()) return false;
  constexpr int kRowsToKnowTheLength = 20;
  const std::string last(fields_.back());
  const bool lacks_digit =
      !ParseWithDecimalComma<double>(last) && ParseWithDecimalComma<double>(last + '0');
  return lacks_digit || last.starts_with('"') ||
         (rows_ >= kRowsToKnowTheLength && last.size() < shortest_last_field_);
}

void CsvReader::ReadHeadings() {
  if (separator_ == ' ' && fields_[0] == "#") fields_.erase(fields_.begin());
  // The heading of a file with one column has no separator but the space before its unit.
  if (separator_ == ' ' && fields_.size() == 2 && fields_[1].find_first_of("[(") == 0) {
    fields_ = {std::string_view(fields_[0].data(), fields_[1].data() + fields_[1].size())};
  }
  // Units between spaces would pass for headings.
  const auto is_unit = [](std::string_view field) { return field.starts_with('['); };
  if (std::any_of(fields_.begin(), fields_.end(), is_unit)) return;
  std::vector<CsvColumn> columns = {layout_.stamp};
  columns.insert(columns.end(), layout_.columns.begin(), layout_.columns.end());
  std::vector<std::size_t> positions;
  for (const CsvColumn& column : columns) {
    const std::size_t position = BestHeading(fields_, column, positions);
    if (position == kNoMatch) return;
    positions.push_back(position);
  }
  positions_ = positions;
  names_.clear();
  for (const std::size_t position : positions) names_.push_back(fields_[position]);
  all_names_ = fields_;
}

std::optional<std::size_t> CsvReader::Find(const CsvColumn& column) {
  const std::size_t position =
      names_.empty() ? kNoMatch : BestHeading(all_names_, column, positions_);
  if (position == kNoMatch) return std::nullopt;
  if (all_names_.size() != width_) {
    Fail(fmt::format("found {} values under {} headings", width_, all_names_.size()));
  }
  positions_.push_back(position);
  names_.push_back(all_names_[position]);
  return positions_.size() - 2;
}

// Where only the stamp has to be named, a title with the word "time" passes for headings. The next
// line shows that it was none, by having another number of fields.
void CsvReader::ForgetTitle() {
  if (!layout_.columns.empty() || fields_.size() == all_names_.size()) return;
  positions_ = {0};
  names_.clear();
}

void CsvReader::CheckWidth() {
  if (width_ == 0 && fields_.size() > std::ranges::max(positions_) &&
      (layout_.widths.empty() || fields_.size() == all_names_.size() ||
       std::ranges::contains(layout_.widths, fields_.size()))) {
    width_ = fields_.size();
  }
  if (fields_.size() != width_) {
    Fail(fmt::format("found {} values; expected {}", fields_.size(), layout_.description));
  }
}

Nanoseconds CsvReader::Stamp() const {
  const std::string_view text = fields_[positions_[0]];
  const auto stamp = ParseNumber<Nanoseconds>(text);
  const bool is_plain = stamp && *stamp >= 0 && *stamp <= kMaxStamp;
  return is_plain && layout_.stamp_unit.value_or(1) == 1 ? *stamp : NonIntegerStamp(text);
}

long double CsvReader::StampAsWritten() const {
  const std::string_view text = fields_[positions_[0]];
  const auto stamp = ParseWithDecimalComma<long double>(text);
  if (!stamp || !std::isfinite(*stamp)) Fail(Quoted(text) + " is not a stamp");
  return *stamp;
}

// NumPy saves all digits of a stamp, as 1.403636584763555584e+18. A spreadsheet saves a few.
Nanoseconds CsvReader::NonIntegerStamp(std::string_view text) const {
  // A long double holds even the largest stamp in seconds to a fraction of a nanosecond.
  auto stamp = ParseWithDecimalComma<long double>(text);
  if (stamp && layout_.stamp_unit) stamp = std::round(*stamp * *layout_.stamp_unit);
  if (!stamp || !(*stamp >= 0 && *stamp <= kMaxStamp)) {
    Fail(Quoted(text) + " is not a stamp, " +
         (layout_.stamp_unit ? "a time from 0 to 4e9 seconds"
                             : "a whole number of nanoseconds from 0 to 4e18"));
  }
  constexpr std::size_t kFullLength = 16;
  if (text.find_first_of("eE") < kFullLength && *stamp > 1e14) {
    Fail(fmt::format("a spreadsheet has rounded the stamp to {}; use the original file", text));
  }
  if (*stamp != std::round(*stamp)) {
    Fail(fmt::format("the stamp {} seems to be in seconds; its unit must be nanoseconds", text));
  }
  return static_cast<Nanoseconds>(*stamp);
}

std::string_view CsvReader::Text(std::size_t column) const {
  return fields_[positions_[column + 1]];
}

double CsvReader::Number(std::size_t column) const {
  auto number = ParseNumber<double>(Text(column));
  if (!number && separator_ != ',') number = ParseWithDecimalComma<double>(Text(column));
  if (!number || !std::isfinite(*number)) {
    Fail(fmt::format("{} in column {} is {}", Quoted(Text(column)), positions_[column + 1] + 1,
                     number ? "NaN or infinite" : "not a number"));
  }
  return *number;
}

void CsvReader::Fail(std::string_view cause) const {
  throw InputError("{}:{}: {}", file_, line_, cause);
}

}  // namespace marvio
