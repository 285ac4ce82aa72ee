#include "marvio/tools/report/run_data.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "marvio/config/config.h"
#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/evaluation/error_json.h"
#include "marvio/tools/output/run_folder.h"
#include "marvio/tools/recordings/file_source.h"
#include "marvio/tools/recordings/tables.h"
#include "marvio/tools/recordings/tum_file.h"
#include "marvio/tools/sweep/jobs.h"

namespace marvio {
namespace {

using ReportJson = nlohmann::ordered_json;

constexpr std::size_t kMaxReportedMebibytes = 1024;

void FlattenYaml(const YamlNode& node, const std::string& key, ReportJson& flat) {
  if (node.kind == YamlNode::Kind::kScalar) flat[key] = node.scalar;
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    const YamlNode& child = node.children[i];
    FlattenYaml(child,
                node.kind == YamlNode::Kind::kList ? fmt::format("{}[{}]", key, i)
                                                   : key + (key.empty() ? "" : ".") + child.key,
                flat);
  }
}

ReportJson FlatConfig(const YamlNode& root) {
  ReportJson flat = ReportJson::object();
  FlattenYaml(root, "", flat);
  return flat;
}

// A table's row: the stamp, then the vectors. Six decimals keep the page small.
ReportJson StampedRow(Nanoseconds stamp, std::initializer_list<Eigen::Vector3d> vectors) {
  ReportJson row = {stamp};
  for (const Eigen::Vector3d& vector : vectors) {
    for (int i = 0; i < 3; ++i) row.push_back(std::round(1e6 * vector[i]) / 1e6);
  }
  return row;
}

std::vector<NavState> PosesInRunFile(const std::filesystem::path& file) {
  return exists(file) ? ReadTumFile(file) : std::vector<NavState>();
}

// As for the ATE.
Eigen::Isometry3d AlignmentOf(std::span<const StatePair> pairs) {
  return EvaluateTrajectory(pairs).value_or(TrajectoryError()).truth_from_estimate;
}

// Some of the landmarks in a run's PLY file, if it has one.
ReportJson AlignedPoints(const std::filesystem::path& file, const Eigen::Isometry3d& alignment) {
  constexpr std::size_t kMostPoints = 20000;
  ReportJson shown = ReportJson::array();
  if (!exists(file)) return shown;
  std::istringstream text(ReadTextFile(file, kMaxReportedMebibytes));
  for (std::string word; text >> word && word != "end_header";) {
  }
  std::vector<Eigen::Vector3d> points;
  for (Eigen::Vector3d point; text >> point.x() >> point.y() >> point.z();) points.push_back(point);
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / kMostPoints) {
    shown.push_back(StampedRow(0, {alignment * points[i]}));
  }
  return shown;
}

ReportJson AlignedPath(const std::vector<NavState>& estimates,
                       const Eigen::Isometry3d& truth_from_estimate) {
  ReportJson path = ReportJson::array();
  for (const NavState& state : estimates) {
    path.push_back(StampedRow(state.stamp, {truth_from_estimate * state.position}));
  }
  return path;
}

// The errors are in the gauge of the covariance, since only there do they belong inside its band.
void AddPathsAndErrors(const std::filesystem::path& folder, ReportJson& run) {
  const std::vector<NavState> truth = PosesInRunFile(folder / run_file::kTruth);
  for (const auto& [key, file] :
       {std::pair("global", run_file::kGlobal), {"refined", run_file::kRefined}}) {
    const std::vector<NavState> estimates = PosesInRunFile(folder / file);
    run[key] = AlignedPath(estimates, AlignmentOf(PairByTime(estimates, truth)));
  }
  const std::vector<NavState> estimates = PosesInRunFile(folder / run_file::kTrajectory);
  const std::vector<StatePair> pairs = PairByTime(estimates, truth);
  const Eigen::Isometry3d alignment = AlignmentOf(pairs);
  run["path"] = AlignedPath(estimates, alignment);
  run["points"] = AlignedPoints(folder / run_file::kLandmarks, alignment);
  run["truth"] = run["errors"] = ReportJson::array();
  for (const StatePair& pair : pairs) {
    const PoseError error = ErrorSince(pairs.front(), pair);
    run["truth"].push_back(StampedRow(pair.truth.stamp, {pair.truth.position}));
    run["errors"].push_back(StampedRow(pair.estimate.stamp, {error.position, error.rotation}));
  }
}

// The calibration is most of frames.csv, and changes only at keyframes. So a row's last fields,
// from restart_reason on, are cut off where they repeat the row before. The last row stays whole.
std::string WithoutRepeatedCalibration(std::string_view table) {
  const std::string_view headings = table.substr(0, table.find('\n'));
  const auto kept_commas =
      std::ranges::count(headings.substr(0, headings.find(",restart_reason")), ',');
  std::string thinned;
  std::string_view last_tail;
  while (!table.empty()) {
    const std::string_view row = table.substr(0, table.find('\n'));
    table.remove_prefix(std::min(row.size() + 1, table.size()));
    std::size_t cut = 0;
    for (int commas = 0; cut < row.size(); ++cut) {
      if (row[cut] == ',' && ++commas > kept_commas) break;
    }
    const bool repeats = std::exchange(last_tail, row.substr(cut)) == row.substr(cut);
    thinned.append(repeats && !table.empty() ? row.substr(0, cut) : row).push_back('\n');
  }
  return thinned;
}

ReportJson LoadReportedRun(const std::filesystem::path& folder) {
  const std::filesystem::path summary_file = folder / run_file::kSummary;
  if (!std::filesystem::exists(summary_file)) {
    throw InputError("{}: no {} here; name the --output folder of a marvio run", folder.string(),
                     run_file::kSummary);
  }
  ReportJson run = {{"folder", folder.string()}};
  run["summary"] = ReportJson::parse(ReadTextFile(summary_file, 16), nullptr, false);
  if (!run["summary"].contains("timings")) {
    throw InputError("{}: not the summary of a marvio run", summary_file.string());
  }
  run["config"] = FlatConfig(ReadYamlFile(folder / run_file::kConfig));
  for (const char* table : {run_file::kFrames, run_file::kStates, run_file::kPriors}) {
    run[table] = ReadTextFile(folder / table, kMaxReportedMebibytes);
  }
  run[run_file::kFrames] =
      WithoutRepeatedCalibration(run[run_file::kFrames].get_ref<const std::string&>());
  if (const std::filesystem::path loops = folder / run_file::kLoops; exists(loops)) {
    run[run_file::kLoops] = ReadTextFile(loops, kMaxReportedMebibytes);
  }
  AddPathsAndErrors(folder, run);
  return run;
}

// Another system's trajectory goes with the run whose ground truth covers most of it.
ReportJson LoadOtherTrajectory(const std::string& file, const ReportJson& runs) {
  RowRepairs repairs;
  const std::vector<NavState> poses =
      ParseTruthOfEitherForm(DiskFiles().ReadTable(file), file, repairs);
  std::vector<StatePair> best;
  ReportJson other = {{"name", file}};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::filesystem::path folder = runs[i]["folder"].get<std::string>();
    std::vector<StatePair> pairs = PairByTime(poses, PosesInRunFile(folder / run_file::kTruth));
    if (pairs.size() <= best.size()) continue;
    best = std::move(pairs);
    other["run"] = i;
  }
  const std::optional<TrajectoryError> error = EvaluateTrajectory(best);
  if (!error) {
    throw InputError(
        "{}: its stamps meet no ground truth; name a run of marvio on the same sequence too, "
        "whose stamps are within 10 ms of these",
        file);
  }
  other["error"] = ErrorJson(*error);
  other["path"] = AlignedPath(poses, error->truth_from_estimate);
  return other;
}

void AddSweep(const std::filesystem::path& folder, ReportJson& data) {
  const auto sweep = ReportJson::parse(ReadTextFile(folder / kSweepFile, 64), nullptr, false);
  if (!sweep.contains("table") || !sweep.contains("runs")) {
    throw InputError("{}: not the summary of a marvio sweep", (folder / kSweepFile).string());
  }
  data["sweeps"].push_back({{"folder", folder.string()}, {"table", sweep["table"]}});
  for (const ReportJson& run : sweep["runs"]) {
    data["runs"].push_back(LoadReportedRun(folder / run.get<std::string>()));
  }
}

}  // namespace

nlohmann::ordered_json LoadReportData(std::span<const std::string> paths) {
  ReportJson data = {
      {"defaults", FlatConfig(ParseYaml(FormatConfig(Config(), false), "defaults"))}};
  data["runs"] = data["others"] = data["sweeps"] = ReportJson::array();
  for (const std::filesystem::path path : paths) {
    if (is_regular_file(path)) continue;
    if (exists(path / kSweepFile)) {
      AddSweep(path, data);
    } else {
      data["runs"].push_back(LoadReportedRun(path));
    }
  }
  for (const std::string& path : paths) {
    if (!std::filesystem::is_regular_file(path)) continue;
    data["others"].push_back(LoadOtherTrajectory(path, data["runs"]));
  }
  return data;
}

}  // namespace marvio
