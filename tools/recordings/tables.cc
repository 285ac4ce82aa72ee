#include "marvio/tools/recordings/tables.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/table_rows.h"

namespace marvio {
namespace {

// Half of what Odometry takes in a frame, which has two cameras.
constexpr std::size_t kMostTracksInShot = 5000;

struct TrackRow {
  Nanoseconds stamp = 0;
  TrackPoint point;
};

void AddAxes(const std::vector<std::string_view>& prefixes, std::string_view axes,
             CsvLayout& layout) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    layout.columns.push_back({prefixes, axes.substr(i, 1)});
  }
}

Eigen::Vector3d VectorAt(const CsvReader& csv, std::size_t column) {
  return {csv.Number(column), csv.Number(column + 1), csv.Number(column + 2)};
}

ImuSample ReadImuRow(const CsvReader& csv) {
  ImuSample sample{csv.Stamp(), VectorAt(csv, 0), VectorAt(csv, 3)};
  if (sample.gyro.norm() > 1e6 || sample.accel.norm() > 1e6) {
    csv.Fail("no IMU measures over a million rad/s or m/s^2");
  }
  return sample;
}

ImageRow ReadImageRow(const CsvReader& csv) { return {csv.Stamp(), std::string(csv.Text(0))}; }

// NumPy and pandas may save a whole number as 7.0 or 7e+00.
TrackId ReadTrackId(const CsvReader& csv) {
  if (const auto id = ParseNumber<TrackId>(csv.Text(0)); id && *id >= 0) return *id;
  constexpr double kLargestExact = 0x1p53;
  const double id = csv.Number(0);
  if (id < 0 || id >= kLargestExact || id != std::round(id)) {
    csv.Fail(Quoted(csv.Text(0)) +
             " is not a track, a whole number from 0 on; the columns are stamp, track, u, v");
  }
  return static_cast<TrackId>(id);
}

TrackRow ReadTrackRow(const CsvReader& csv) {
  return {csv.Stamp(), {ReadTrackId(csv), {csv.Number(1), csv.Number(2)}}};
}

// Sorts the points by track, and drops rows that merely repeat another.
void RepairShot(TrackShot& shot, const std::string& file, RowRepairs& repairs) {
  std::vector<TrackPoint>& points = shot.points;
  std::ranges::sort(points, {}, &TrackPoint::track);
  const auto repeats =
      std::unique(points.begin(), points.end(), [&](const TrackPoint& a, const TrackPoint& b) {
        if (a.track == b.track && a.pixel != b.pixel) {
          throw InputError(
              "{}: track {} is at two pixels at the stamp {}; give each point its own number, each "
              "camera its own file, and each stamp all its digits",
              file, a.track, shot.stamp);
        }
        return a.track == b.track;
      });
  repairs.duplicates += static_cast<int>(points.end() - repeats);
  points.erase(repeats, points.end());
  if (points.size() > kMostTracksInShot) {
    throw InputError("{}: the stamp {} has {} tracks, over the limit of {}", file, shot.stamp,
                     points.size(), kMostTracksInShot);
  }
}

std::optional<NavState> ReadTruthRow(const CsvReader& csv, std::size_t w_column,
                                     std::size_t x_column) {
  if (Lowercase(csv.Text(0)).ends_with("nan")) return std::nullopt;
  NavState state{.stamp = csv.Stamp(), .position = VectorAt(csv, 0)};
  state.world_from_imu = {csv.Number(w_column), csv.Number(x_column), csv.Number(x_column + 1),
                          csv.Number(x_column + 2)};
  const double length = state.world_from_imu.norm();
  if (length == 0) return std::nullopt;
  if (std::abs(length - 1) > 0.05) csv.Fail("the quaternion is not of unit length");
  if (state.position.norm() > 1e9) csv.Fail("the position is over the limit of 1e9 m");
  state.world_from_imu.normalize();
  return state;
}

std::optional<NavState> ReadEurocTruthRow(const CsvReader& csv) {
  return ReadTruthRow(csv, /*w_column=*/3, /*x_column=*/4);
}

CsvLayout WithPoseColumns(CsvLayout layout, std::string_view quaternion_axes) {
  AddAxes({"p", "t", "x", "y", "z"}, "xyz", layout);
  AddAxes({"q", "ori"}, quaternion_axes, layout);
  return layout;
}

CsvLayout EurocTruthLayout() {
  return WithPoseColumns(
      {"8 or 17 values: stamp, position x y z, quaternion w x y z, ...", {}, {8, 17}}, "wxyz");
}

CsvLayout TumTruthLayout() {
  CsvLayout layout{"8 values: seconds, position x y z, quaternion x y z w", {}, {8}};
  layout.stamp_unit = 1'000'000'000;
  return WithPoseColumns(layout, "xyzw");
}

// Poses come less than a minute apart, and more than 60 ns.
bool HasStampsInSeconds(std::string_view text, const std::string& file) {
  CsvLayout layout = EurocTruthLayout();
  layout.description = "a stamp, a position and a quaternion, in TUM's or EuRoC's form";
  CsvReader csv(text, file, layout);
  std::vector<long double> stamps;
  while (stamps.size() < 100 && csv.Next()) stamps.push_back(csv.StampAsWritten());
  const auto [first, last] = std::ranges::minmax(stamps);
  return last < 4e9 && last - first < 60 * stamps.size();
}

}  // namespace

CsvLayout ImuTableLayout() {
  CsvLayout layout{"7 values: stamp, gyroscope x y z, accelerometer x y z", {}, {7}};
  AddAxes({"w", "gy", "gx", "gz", "g_", "omega", "ang"}, "xyz", layout);
  AddAxes({"ac", "ax", "ay", "az", "a_", "lin"}, "xyz", layout);
  return layout;
}

std::vector<ImuSample> ParseImuTable(std::string_view text, const std::string& file,
                                     RowRepairs& repairs) {
  return ParseImuRows(text, file, ImuTableLayout(), repairs);
}

std::vector<ImuSample> ParseImuRows(std::string_view text, const std::string& file,
                                    const CsvLayout& layout, RowRepairs& repairs) {
  std::vector<ImuSample> rows = ParseSortedRows<ImuSample>(text, file, layout, repairs, ReadImuRow);
  RepairImuStamps(rows, file, repairs);
  return rows;
}

std::vector<ImageRow> ParseImageTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs) {
  const CsvLayout layout{"2 values: stamp, file name", {{{"file", "image", "name"}, ""}}, {2}};
  return ParseRows<ImageRow>(text, file, layout, repairs, ReadImageRow);
}

std::vector<TrackShot> ParseTrackTable(std::string_view text, const std::string& file,
                                       RowRepairs& repairs) {
  // Whole names, since such tables often also have a track_length, a vx or a `valid`.
  const CsvLayout layout{
      "4 values: stamp, track, u, v",
      {{.names = {"track", "trackid", "featureid", "landmarkid", "pointid", "feature", "id"}},
       {.names = {"u", "upx", "pixelu", "pixelx", "xpx", "px", "column", "col", "x"}},
       {.names = {"v", "vpx", "pixelv", "pixely", "ypx", "py", "y", "row"}}},
      {4}};
  std::vector<TrackShot> shots;
  for (const TrackRow& row : ParseSortedRows<TrackRow>(text, file, layout, repairs, ReadTrackRow)) {
    if (shots.empty() || shots.back().stamp != row.stamp) shots.push_back({row.stamp, {}});
    shots.back().points.push_back(row.point);
  }
  for (TrackShot& shot : shots) RepairShot(shot, file, repairs);
  return shots;
}

std::vector<NavState> ParseTruthTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs) {
  return ParseRows<NavState>(text, file, EurocTruthLayout(), repairs, ReadEurocTruthRow);
}

std::vector<NavState> ParseTruthOfEitherForm(std::string_view text, const std::string& file,
                                             RowRepairs& repairs) {
  if (!HasStampsInSeconds(text, file)) return ParseTruthTable(text, file, repairs);
  return ParseRows<NavState>(text, file, TumTruthLayout(), repairs, [](const CsvReader& csv) {
    return ReadTruthRow(csv, /*w_column=*/6, /*x_column=*/3);
  });
}

}  // namespace marvio
