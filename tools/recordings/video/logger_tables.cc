#include "marvio/tools/recordings/video/logger_tables.h"

#include <algorithm>
#include <array>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/tables.h"

namespace marvio {
namespace {

struct StampUnit {
  Nanoseconds length;
  const char* name;
  const char* spellings;
};

constexpr std::array<StampUnit, 4> kStampUnits = {{
    {1'000'000'000, "s", "s sec secs second seconds"},
    {1'000'000, "ms", "ms msec millis millisec millisecond milliseconds"},
    {1'000, "us", "us µs μs usec µsec micros microsec microsecond microseconds"},
    {1, "ns", "ns nsec nanos nanosec nanosecond nanoseconds"},
}};

// In Hz. Each range spans far less than the factor between two units, so at most one unit fits it.
struct UsualRates {
  double lowest;
  double highest;
};
constexpr UsualRates kUsualFrameRates{2, 500};
constexpr UsualRates kUsualImuRates{20, 4000};

// Finds the unit in "time [ms]", "Timestamp(nanosec)" or "t_us".
const StampUnit* UnitInHeading(std::string_view heading) {
  std::string words = Lowercase(heading);
  std::ranges::replace_if(
      words, [](char c) { return std::string_view("[]()_/,.").contains(c); }, ' ');
  for (const std::string& word : Split(words, ' ')) {
    for (const StampUnit& unit : kStampUnits) {
      if (std::ranges::contains(Split(unit.spellings, ' '), word)) return &unit;
    }
  }
  return nullptr;
}

// The mean over the middle half, which neither a stray stamp nor stamping in packets disturbs.
double TypicalStampStep(std::vector<long double> stamps) {
  std::ranges::sort(stamps);
  const std::size_t first = stamps.size() / 4;
  const std::size_t last = stamps.size() - 1 - first;
  return static_cast<double>((stamps[last] - stamps[first]) / (last - first));
}

Nanoseconds FindStampUnit(std::string_view text, const std::string& file, const CsvLayout& layout,
                          UsualRates usual) {
  CsvReader csv(text, file, layout);
  std::vector<long double> stamps;
  constexpr std::size_t kEnoughRows = 2000;
  while (stamps.size() < kEnoughRows && csv.Next()) stamps.push_back(csv.StampAsWritten());
  if (stamps.size() < 2) throw InputError("{}: one row is no sequence", file);
  const double step = TypicalStampStep(std::move(stamps));
  if (step == 0) {
    throw InputError("{}: most rows have the same stamp; has a spreadsheet rounded them?", file);
  }
  const auto rate_in = [&](const StampUnit& unit) { return 1e9 / (step * unit.length); };

  const std::string_view heading = csv.names().empty() ? "" : csv.names().front();
  if (const StampUnit* named = UnitInHeading(heading)) {
    const double rate = rate_in(*named);
    if (rate >= usual.lowest / 4 && rate <= usual.highest * 5) return named->length;
    throw InputError(
        "{}: the heading {} says {}, but the stamps then give {:.4g} Hz; correct its unit", file,
        Quoted(heading), named->name, rate);
  }
  for (const StampUnit& unit : kStampUnits) {
    if (rate_in(unit) >= usual.lowest && rate_in(unit) <= usual.highest) return unit.length;
  }
  throw InputError(
      "{}: the stamps are {:.4g} apart, which is {} to {} Hz in no unit of time; give their column "
      "a heading with the unit, as 'time [ms]', with s, ms, us or ns",
      file, step, usual.lowest, usual.highest);
}

CsvLayout WithLoggedStamps(CsvLayout layout, std::string_view text, const std::string& file,
                           UsualRates usual) {
  layout.stamp.names = {
      "frametimestamp", "frametime",   "sensortimestamp", "ptstime", "t", "ts", "tms", "tus", "tns",
      "seconds",        "milliseconds"};
  layout.stamp_unit = FindStampUnit(text, file, layout, usual);
  return layout;
}

// The size of the values shows this only if the rig turns fast.
void RefuseRatesInDegrees(CsvReader csv, const std::string& file) {
  csv.Next();
  if (csv.names().empty()) return;
  const std::string gyro = Lowercase(csv.names()[1]);
  if (gyro.contains("deg") || gyro.contains("dps") || gyro.contains("°")) {
    throw InputError("{}: the heading {} says degrees; the gyroscope's unit must be rad/s", file,
                     Quoted(csv.names()[1]));
  }
}

}  // namespace

std::vector<Nanoseconds> ParseFrameStamps(std::string_view text, const std::string& file,
                                          RowRepairs& repairs) {
  const CsvLayout layout{"a stamp for each frame, and as many values in each row", {}, {}};
  CsvReader csv(text, file, WithLoggedStamps(layout, text, file, kUsualFrameRates));
  std::vector<Nanoseconds> stamps;
  while (csv.Next()) {
    stamps.push_back(csv.Stamp());
    if (stamps.size() > 1 && stamps.back() <= stamps[stamps.size() - 2]) {
      csv.Fail(
          "the stamp is not later than the one above; the rows must be the video's frames in their "
          "order, with all digits of each stamp");
    }
  }
  if (csv.cut_off_line() > 0) {
    repairs.cut_off.push_back(fmt::format("{}:{}", file, csv.cut_off_line()));
  }
  return stamps;
}

std::vector<ImuSample> ParseLoggedImu(std::string_view text, const std::string& file,
                                      RowRepairs& repairs) {
  const CsvLayout layout = WithLoggedStamps(ImuTableLayout(), text, file, kUsualImuRates);
  RefuseRatesInDegrees({text, file, layout}, file);
  return ParseImuRows(text, file, layout, repairs);
}

}  // namespace marvio
