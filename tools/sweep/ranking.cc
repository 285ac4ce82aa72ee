#include "marvio/tools/sweep/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "marvio/config/text.h"

namespace marvio {
namespace {

using SweepFigure = std::optional<double> JobOutcome::*;
using SequenceSet = std::set<std::filesystem::path>;

struct ConfigScore {
  std::size_t point = 0;
  int failures = 0;
  std::map<std::filesystem::path, JobOutcome> outcomes;  // by sequence
};

SequenceSet SequencesWith(SweepFigure figure, const ConfigScore& score) {
  SequenceSet sequences;
  for (const auto& [sequence, outcome] : score.outcomes) {
    if (outcome.*figure) sequences.insert(sequence);
  }
  return sequences;
}

// Only the configs that can win decide. If all did, one that fails nearly everywhere would leave
// the others to be ranked on a single sequence.
SequenceSet ComparedSequences(SweepFigure figure, const std::vector<ConfigScore>& scores) {
  const ConfigScore& leader = *std::ranges::min_element(scores, {}, &ConfigScore::failures);
  SequenceSet compared = SequencesWith(figure, leader);
  for (const ConfigScore& score : scores) {
    if (score.failures > leader.failures) continue;
    std::erase_if(compared,
                  [&](const auto& sequence) { return !(score.outcomes.at(sequence).*figure); });
  }
  return compared;
}

// The mean of one figure for each config. It adds the sequences that it passes over to `left_out`.
std::vector<std::optional<double>> ComparableMeans(SweepFigure figure,
                                                   const std::vector<ConfigScore>& scores,
                                                   SequenceSet& left_out) {
  const SequenceSet compared = ComparedSequences(figure, scores);
  std::vector<std::optional<double>> means;
  for (const ConfigScore& score : scores) {
    const SequenceSet present = SequencesWith(figure, score);
    std::ranges::set_difference(present, compared, std::inserter(left_out, left_out.end()));
    std::optional<double>& mean = means.emplace_back();
    if (compared.empty() || !std::ranges::includes(present, compared)) continue;
    double sum = 0;
    for (const auto& sequence : compared) sum += *(score.outcomes.at(sequence).*figure);
    mean = sum / static_cast<double>(compared.size());
  }
  return means;
}

void AddRow(std::vector<std::string> options, const std::vector<std::string>& figures,
            TextTable& table) {
  options.insert(options.end(), figures.begin(), figures.end());
  table.push_back(std::move(options));
}

void RankConfigs(const Grid& grid, std::span<const SweepJob> jobs, std::vector<ConfigScore> scores,
                 SweepResults& results) {
  SequenceSet left_out;
  const auto ate = ComparableMeans(&JobOutcome::ate, scores, left_out);
  const auto rpe = ComparableMeans(&JobOutcome::rpe, scores, left_out);
  const auto cpu_ms = ComparableMeans(&JobOutcome::cpu_ms, scores, left_out);
  for (const std::filesystem::path& sequence : left_out) {
    results.left_out.push_back(
        std::ranges::find(jobs, sequence, &SweepJob::sequence)->sequence_name);
  }

  std::ranges::stable_sort(scores, {}, [&](const ConfigScore& score) {
    return std::pair(score.failures, ate[score.point].value_or(std::numeric_limits<double>::max()));
  });
  AddRow(grid.keys, {"ate_m", "rpe_m", "cpu_ms", "failures"}, results.ranking);
  for (const ConfigScore& score : scores) {
    AddRow(grid.points[score.point],
           {FigureCell(ate[score.point], 4), FigureCell(rpe[score.point], 4),
            FigureCell(cpu_ms[score.point], 2), std::to_string(score.failures)},
           results.ranking);
  }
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
    results.ates.push_back(outcome.ate);
    score.point = job.point;
    score.outcomes[job.sequence] = outcome;
    if (!outcome.failure.empty()) {
      ++score.failures;
      results.failures.push_back(job.folder.string() + ": " + outcome.failure);
    }
    AddRow(grid.points[job.point],
           {job.sequence_name, FigureCell(outcome.ate, 6), FigureCell(outcome.rpe, 6),
            FigureCell(outcome.cpu_ms, 3), outcome.failure, job.folder},
           results.runs);
  }
  RankConfigs(grid, jobs, std::move(scores), results);
  return results;
}

std::string FigureCell(std::optional<double> number, int decimals) {
  return number ? fmt::format("{:.{}f}", *number, decimals) : "";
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
