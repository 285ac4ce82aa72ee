#include "marvio/tools/datasets/tables.h"

#include <algorithm>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/datasets/csv_reader.h"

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

void AddAxes(const std::vector<std::string_view>& prefixes, std::string_view axes,
             CsvLayout& layout) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    layout.columns.push_back({prefixes, axes.substr(i, 1)});
  }
}

Eigen::Vector3d VectorAt(const CsvReader& csv, std::size_t column) {
  return {csv.Number(column), csv.Number(column + 1), csv.Number(column + 2)};
}

}  // namespace

std::vector<ImuSample> ParseImuTable(std::string_view text, const std::string& file,
                                     RowRepairs& repairs) {
  CsvLayout layout{"7 values: stamp, gyroscope x y z, accelerometer x y z", {}, {7}};
  AddAxes({"w", "gy", "gx", "gz", "g_", "omega", "ang"}, "xyz", layout);
  AddAxes({"ac", "ax", "ay", "az", "a_", "lin"}, "xyz", layout);
  std::vector<ImuSample> samples;
  samples.reserve(text.size() / 100);
  for (CsvReader csv(text, file, layout); csv.Next();) {
    const ImuSample sample{csv.Stamp(), VectorAt(csv, 0), VectorAt(csv, 3)};
    if (sample.gyro.norm() > 1e6 || sample.accel.norm() > 1e6) {
      csv.Fail("no IMU measures over a million rad/s or m/s^2");
    }
    samples.push_back(sample);
  }
  RepairOrder(samples, file, repairs);
  return samples;
}

std::vector<ImageRow> ParseImageTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs) {
  const CsvLayout layout{"2 values: stamp, file name", {{{"file", "image", "name"}, ""}}, {2}};
  std::vector<ImageRow> images;
  for (CsvReader csv(text, file, layout); csv.Next();) {
    images.push_back({csv.Stamp(), std::string(csv.Text(0))});
  }
  RepairOrder(images, file, repairs);
  return images;
}

std::vector<NavState> ParseTruthTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs) {
  CsvLayout layout{"8 or 17 values: stamp, position x y z, quaternion w x y z, ...", {}, {8, 17}};
  AddAxes({"p", "t", "x", "y", "z"}, "xyz", layout);
  AddAxes({"q", "ori"}, "wxyz", layout);
  std::vector<NavState> states;
  states.reserve(text.size() / 80);
  for (CsvReader csv(text, file, layout); csv.Next();) {
    if (Lowercase(csv.Text(0)).ends_with("nan")) continue;
    NavState state{.stamp = csv.Stamp(), .position = VectorAt(csv, 0)};
    state.world_from_imu = {csv.Number(3), csv.Number(4), csv.Number(5), csv.Number(6)};
    const double length = state.world_from_imu.norm();
    if (length == 0) continue;
    if (std::abs(length - 1) > 0.05) csv.Fail("the quaternion is not of unit length");
    if (state.position.norm() > 1e9) csv.Fail("the position is over the limit of 1e9 m");
    state.world_from_imu.normalize();
    states.push_back(state);
  }
  RepairOrder(states, file, repairs);
  return states;
}

}  // namespace marvio
