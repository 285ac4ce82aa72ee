#include "marvio/tools/run/aiding_setup.h"

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/nav_sat_fix.h"

namespace marvio {
namespace {

void ConvertFixesToMetres(RunInput& input) {
  std::vector<PositionFix>& fixes = input.sequence.gnss.fixes;
  std::string& text = input.config.sequence.geo_origin;
  const Eigen::Vector3d origin = ParseGeoOrigin(text).value_or(fixes.front().position);
  input.geodesy = GeodesyAt(origin);
  if (!input.geodesy) {
    input.notes.emplace_back(
        "the fixes in WGS 84 are left out, since this marvio was built without GeographicLib; "
        "install libgeographiclib-dev and build again");
    return fixes.clear();
  }
  text = fmt::format("{},{},{}", origin.x(), origin.y(), origin.z());
  for (PositionFix& fix : fixes) fix.position = input.geodesy->to_metres(fix.position);
}

template <class Row>
void NoteOtherClock(const std::vector<Row>& rows, const char* what, RunInput& input) {
  const std::vector<ImuSample>& imu = input.sequence.imu;
  if (rows.empty()) return;
  if (rows.back().stamp >= imu.front().stamp && rows.front().stamp <= imu.back().stamp) return;
  input.notes.push_back(fmt::format(
      "the {} are of no use, since they begin at {:.3f} s and the IMU at {:.3f} s; their stamps "
      "must be on its clock",
      what, ToSeconds(rows.front().stamp), ToSeconds(imu.front().stamp)));
}

void AdoptLeverArm(const std::optional<Eigen::Vector3d>& recorded, LeverArm& arm) {
  if (recorded && arm.vector().isZero(0)) arm = {recorded->x(), recorded->y(), recorded->z()};
}

}  // namespace

std::optional<Eigen::Vector3d> ParseGeoOrigin(const std::string& text) {
  if (text.empty()) return std::nullopt;
  std::string list = text;
  std::ranges::replace(list, ' ', ',');
  std::vector<double> numbers;
  for (const std::string& word : Split(list, ',')) {
    if (!word.empty()) numbers.push_back(ParseNumber<double>(word).value_or(NAN));
  }
  if (numbers.size() != 3 || !IsOnEarth(Eigen::Vector3d(numbers.data()))) {
    throw InputError("sequence.geo_origin is {}; give degrees and metres, as 47.376,8.548,450",
                     Quoted(text));
  }
  return Eigen::Vector3d(numbers.data());
}

void SetUpAiding(RunInput& input) {
  Sequence& sequence = input.sequence;
  OdometryOptions& options = input.config.odometry;
  if (sequence.gnss.are_geodetic && !sequence.gnss.fixes.empty()) ConvertFixesToMetres(input);
  for (PositionFix& fix : sequence.gnss.fixes) {
    if (fix.covariance.isZero(0)) fix.covariance = options.gnss.UnstatedCovariance();
  }
  NoteOtherClock(sequence.gnss.fixes, "position fixes", input);
  NoteOtherClock(sequence.speeds, "wheel speeds", input);
  AdoptLeverArm(sequence.antenna, options.gnss.antenna);
  AdoptLeverArm(sequence.axle, options.wheels.axle);
  CheckOptions(options);
}

}  // namespace marvio
