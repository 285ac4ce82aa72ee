#include "marvio/tools/recordings/aiding_tables.h"

#include <Eigen/Cholesky>

#include "marvio/config/text.h"
#include "marvio/tools/recordings/nav_sat_fix.h"
#include "marvio/tools/recordings/table_rows.h"

namespace marvio {
namespace {

using ColumnNames = std::vector<std::string_view>;

// All of these columns, or none.
std::vector<std::size_t> FindColumns(CsvReader& csv, const std::vector<ColumnNames>& columns) {
  std::vector<std::size_t> found;
  for (const ColumnNames& names : columns) {
    if (const auto column = csv.Find({.names = names})) found.push_back(*column);
  }
  if (!found.empty() && found.size() < columns.size()) {
    csv.Fail(fmt::format("it has the column {}, but not all {} that belong with it",
                         Quoted(csv.names()[found[0] + 1]), columns.size()));
  }
  return found;
}

Nanoseconds ArrivalIn(const CsvReader& csv, std::optional<std::size_t> column) {
  if (!column) return 0;
  const auto stamp = ParseNumber<Nanoseconds>(csv.Text(*column));
  const double rough = csv.Number(*column);
  if (rough < 0 || rough > 4e18) csv.Fail("the arrival is not a stamp in nanoseconds");
  return stamp.value_or(static_cast<Nanoseconds>(rough));
}

// Where the parts of a fix stand in a row.
class FixColumns {
 public:
  explicit FixColumns(CsvReader& csv) : arrival_(csv.Find({.names = {"arrival"}})) {
    place_ = FindColumns(csv, {{"latitude", "lat"}, {"longitude", "lon", "lng", "long"}});
    is_geodetic_ = !place_.empty();
    if (!is_geodetic_) {
      place_ = FindColumns(csv, {{"x", "px", "east", "easting"}, {"y", "py", "north", "northing"}});
    }
    const auto height = csv.Find({.names = {"z", "pz", "up", "height", "altitude", "alt"}});
    if (place_.empty() || !height) {
      csv.Fail(
          "it needs headings, one for each column, that name timestamp, and latitude, longitude, "
          "altitude or x, y, z");
    }
    place_.push_back(*height);
    covariance_ =
        FindColumns(csv, {{"covxx"}, {"covxy"}, {"covxz"}, {"covyy"}, {"covyz"}, {"covzz"}});
    const auto sigma_of = [&](const ColumnNames& names, std::optional<std::size_t> otherwise) {
      return csv.Find({.names = names}).or_else([&] { return otherwise; });
    };
    const auto any = sigma_of({"sigma", "std"}, std::nullopt);
    const auto level = sigma_of({"sigmahorizontal", "sigmah", "hacc", "eph"}, any);
    sigmas_ = {sigma_of({"sigmax", "sigmaeast", "sigmae", "stdx", "sde"}, level),
               sigma_of({"sigmay", "sigmanorth", "sigman", "stdy", "sdn"}, level),
               sigma_of({"sigmaz", "sigmaup", "sigmau", "stdz", "sdu", "sigmavertical", "sigmav",
                         "vacc", "epv"},
                        any)};
    if (std::ranges::count(sigmas_, std::optional<std::size_t>()) % 3 != 0) {
      csv.Fail(
          "it has a sigma for some axes only; name sigma_x, sigma_y and sigma_z, or one sigma");
    }
  }

  [[nodiscard]] bool is_geodetic() const { return is_geodetic_; }

  [[nodiscard]] std::optional<PositionFix> Read(const CsvReader& csv) const {
    const std::string first = Lowercase(csv.Text(place_[0]));
    if (first.empty() || first.ends_with("nan")) return std::nullopt;
    const Eigen::Vector3d place(csv.Number(place_[0]), csv.Number(place_[1]),
                                csv.Number(place_[2]));
    if (is_geodetic_ && place.head<2>().isZero(0)) return std::nullopt;
    if (is_geodetic_ && !IsOnEarth(place)) {
      csv.Fail("this is no place on Earth; latitude and longitude are in degrees, the height in m");
    }
    if (place.norm() >= 1e8) csv.Fail("the position is over the limit of 1e8 m");
    return PositionFix{csv.Stamp(), place, CovarianceIn(csv), ArrivalIn(csv, arrival_)};
  }

 private:
  [[nodiscard]] Eigen::Matrix3d CovarianceIn(const CsvReader& csv) const {
    Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
    for (int row = 0, next = 0; row < 3; ++row) {
      if (sigmas_[row]) covariance(row, row) = std::pow(csv.Number(*sigmas_[row]), 2);
      for (int column = row; column < 3 && !covariance_.empty(); ++column) {
        covariance(row, column) = covariance(column, row) = csv.Number(covariance_[next++]);
      }
    }
    if (!covariance.isZero(0) && covariance.llt().info() != Eigen::Success) {
      csv.Fail("the fix's covariance is not positive definite");
    }
    return covariance;
  }

  std::optional<std::size_t> arrival_;
  bool is_geodetic_ = false;
  std::vector<std::size_t> place_;
  std::vector<std::size_t> covariance_;
  std::array<std::optional<std::size_t>, 3> sigmas_;
};

}  // namespace

RecordedFixes ParseFixTable(std::string_view text, const std::string& file, RowRepairs& repairs) {
  const CsvLayout layout{"a stamp and a position, under their headings", {}, {}};
  std::optional<FixColumns> columns;
  RecordedFixes recorded;
  recorded.fixes = ParseRows<PositionFix>(text, file, layout, repairs, [&](CsvReader& csv) {
    if (!columns) columns.emplace(csv);
    return columns->Read(csv);
  });
  recorded.are_geodetic = columns && columns->is_geodetic();
  return recorded;
}

std::vector<WheelSpeed> ParseSpeedTable(std::string_view text, const std::string& file,
                                        RowRepairs& repairs) {
  const CsvLayout layout{
      "2 values: stamp, speed", {{.names = {"speed", "forwardspeed", "velocity", "vx", "v"}}}, {2}};
  std::optional<std::optional<std::size_t>> arrival;
  return ParseRows<WheelSpeed>(text, file, layout, repairs, [&](CsvReader& csv) {
    if (!arrival) arrival = csv.Find({.names = {"arrival"}});
    if (std::abs(csv.Number(0)) >= 1e6) csv.Fail("no wheel is that fast; the unit is m/s");
    return WheelSpeed{csv.Stamp(), csv.Number(0), ArrivalIn(csv, *arrival)};
  });
}

}  // namespace marvio
