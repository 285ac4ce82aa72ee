#include "marvio/tools/recordings/tables.h"

#include <algorithm>
#include <optional>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/csv_reader.h"

namespace marvio {
namespace {

template <class Row>
void RepairOrder(std::vector<Row>& rows, const std::string& file, RowRepairs& repairs) {
  const auto is_earlier = [](const Row& a, const Row& b) { return a.stamp < b.stamp; };
  const int swapped_before = repairs.swapped;
  for (std::size_t i = 1; i < rows.size(); ++i) repairs.swapped += is_earlier(rows[i], rows[i - 1]);
  if (repairs.swapped > swapped_before) std::stable_sort(rows.begin(), rows.end(), is_earlier);

  const std::size_t count = rows.size();
  rows.erase(std::unique(rows.begin(), rows.end(),
                         [](const Row& a, const Row& b) { return a.stamp == b.stamp; }),
             rows.end());
  if (rows.size() * 4 < count) {
    throw InputError(
        "{}: {} rows have only {} different stamps; has a spreadsheet rounded them? Use the "
        "original file",
        file, count, rows.size());
  }
  repairs.duplicates += static_cast<int>(count - rows.size());
}

// `read_row` takes a CsvReader, and gives its row or, for a gap, nothing.
template <class Row, class ReadRow>
std::vector<Row> ParseRows(std::string_view text, const std::string& file, const CsvLayout& layout,
                           RowRepairs& repairs, ReadRow read_row) {
  std::vector<Row> rows;
  rows.reserve(text.size() / 80);
  CsvReader csv(text, file, layout);
  while (csv.Next()) {
    if (std::optional<Row> row = read_row(csv)) rows.push_back(std::move(*row));
  }
  if (csv.cut_off_line() > 0) {
    repairs.cut_off.push_back(fmt::format("{}:{}", file, csv.cut_off_line()));
  }
  RepairOrder(rows, file, repairs);
  return rows;
}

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

std::optional<NavState> ReadTruthRow(const CsvReader& csv) {
  if (Lowercase(csv.Text(0)).ends_with("nan")) return std::nullopt;
  NavState state{.stamp = csv.Stamp(), .position = VectorAt(csv, 0)};
  state.world_from_imu = {csv.Number(3), csv.Number(4), csv.Number(5), csv.Number(6)};
  const double length = state.world_from_imu.norm();
  if (length == 0) return std::nullopt;
  if (std::abs(length - 1) > 0.05) csv.Fail("the quaternion is not of unit length");
  if (state.position.norm() > 1e9) csv.Fail("the position is over the limit of 1e9 m");
  state.world_from_imu.normalize();
  return state;
}

}  // namespace

std::vector<ImuSample> ParseImuTable(std::string_view text, const std::string& file,
                                     RowRepairs& repairs) {
  CsvLayout layout{"7 values: stamp, gyroscope x y z, accelerometer x y z", {}, {7}};
  AddAxes({"w", "gy", "gx", "gz", "g_", "omega", "ang"}, "xyz", layout);
  AddAxes({"ac", "ax", "ay", "az", "a_", "lin"}, "xyz", layout);
  return ParseRows<ImuSample>(text, file, layout, repairs, ReadImuRow);
}

std::vector<ImageRow> ParseImageTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs) {
  const CsvLayout layout{"2 values: stamp, file name", {{{"file", "image", "name"}, ""}}, {2}};
  return ParseRows<ImageRow>(text, file, layout, repairs, ReadImageRow);
}

std::vector<NavState> ParseTruthTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs) {
  CsvLayout layout{"8 or 17 values: stamp, position x y z, quaternion w x y z, ...", {}, {8, 17}};
  AddAxes({"p", "t", "x", "y", "z"}, "xyz", layout);
  AddAxes({"q", "ori"}, "wxyz", layout);
  return ParseRows<NavState>(text, file, layout, repairs, ReadTruthRow);
}

}  // namespace marvio
