#include "marvio/tools/sweep/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <limits>
#include <sstream>

#include "marvio/config/text.h"

namespace marvio {
namespace {

class OptionalMean {
 public:
  void Add(std::optional<double> value) {
    sum_ += value.value_or(0);
    count_ += value ? 1 : 0;
  }
  [[nodiscard]] std::optional<double> Get() const {
    return count_ > 0 ? std::optional(sum_ / count_) : std::nullopt;
  }

 private:
  double sum_ = 0;
  int count_ = 0;
};

struct ConfigScore {
  std::size_t point = 0;
  int failures = 0;
  OptionalMean ate, rpe, cpu_ms;
};

std::string FigureCell(std::optional<double> number, int decimals) {
  return number ? fmt::format("{:.{}f}", *number, decimals) : "";
}

void AddRow(std::vector<std::string> options, const std::vector<std::string>& figures,
            TextTable& table) {
  options.insert(options.end(), figures.begin(), figures.end());
  table.push_back(std::move(options));
}

TextTable RankConfigs(const Grid& grid, std::vector<ConfigScore> scores) {
  std::ranges::stable_sort(scores, {}, [](const ConfigScore& score) {
    return std::pair(score.failures, score.ate.Get().value_or(std::numeric_limits<double>::max()));
  });
  TextTable table;
  AddRow(grid.keys, {"ate_m", "rpe_m", "cpu_ms", "failures"}, table);
  for (const ConfigScore& score : scores) {
    AddRow(grid.points[score.point],
           {FigureCell(score.ate.Get(), 4), FigureCell(score.rpe.Get(), 4),
            FigureCell(score.cpu_ms.Get(), 2), std::to_string(score.failures)},
           table);
  }
  return table;
}

// A spreadsheet takes text that begins like a formula for one, unless an apostrophe comes first.
std::string CsvCell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0 && !ParseNumber<double>(text)) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return (std::ostringstream() << std::quoted(text, '"', '"')).str();
}

}  // namespace

SweepResults CollectResults(const Grid& grid, std::span<const SweepJob> jobs) {
  SweepResults results;
  AddRow(grid.keys, {"sequence", "ate_m", "rpe_m", "cpu_ms", "failure", "folder"}, results.runs);
  std::vector<ConfigScore> scores(grid.points.size());
  for (const SweepJob& job : jobs) {
    const JobOutcome outcome = ReadOutcome(job);
    ConfigScore& score = scores[job.point];
    score.point = job.point;
    score.ate.Add(outcome.ate);
    score.rpe.Add(outcome.rpe);
    score.cpu_ms.Add(outcome.cpu_ms);
    if (!outcome.failure.empty()) {
      ++score.failures;
      results.failures.push_back(job.folder.string() + ": " + outcome.failure);
    }
    AddRow(grid.points[job.point],
           {SequenceName(job.sequence), FigureCell(outcome.ate, 6), FigureCell(outcome.rpe, 6),
            FigureCell(outcome.cpu_ms, 3), outcome.failure, job.folder},
           results.runs);
  }
  results.ranking = RankConfigs(grid, std::move(scores));
  return results;
}

std::string FormatAligned(const TextTable& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (std::vector<std::string> row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = fmt::format("{:>{}}", row[i].empty() ? "-" : row[i], widths[i]);
    }
    text += Join(row, "  ") + "\n";
  }
  return text;
}

std::string FormatCsv(const TextTable& table) {
  std::string text;
  for (std::vector<std::string> row : table) {
    std::ranges::transform(row, row.begin(), CsvCell);
    text += Join(row, ",") + "\n";
  }
  return text;
}

}  // namespace marvio
