#include "marvio/tools/sweep/grid.h"

#include <set>

#include "marvio/config/config.h"
#include "marvio/config/input_error.h"
#include "marvio/config/option_table.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

constexpr std::size_t kMaxGridPoints = 100'000;

void CheckAxis(const std::string& key, const std::vector<std::string>& values) {
  if (values.empty()) throw InputError("{} has no values; write key=a,b,c", Quoted(key));
  Config config;
  const OptionTable options(config);
  std::set<std::string> seen;
  for (const std::string& value : values) {
    options.Set(key, value);
    if (!seen.insert(value).second) throw InputError("{} has {} twice", key, Quoted(value));
  }
}

void AddAxis(const std::string& key, const std::vector<std::string>& values, Grid& grid) {
  if (grid.points.size() * values.size() > kMaxGridPoints) {
    throw InputError("the grid has more than the limit of {} configs", kMaxGridPoints);
  }
  grid.keys.push_back(key);
  std::vector<std::vector<std::string>> points;
  for (const std::vector<std::string>& point : grid.points) {
    for (const std::string& value : values) points.emplace_back(point).push_back(value);
  }
  grid.points = std::move(points);
}

}  // namespace

std::vector<std::string> Grid::Assignments(std::size_t point) const {
  std::vector<std::string> assignments;
  assignments.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    assignments.push_back(keys[i] + "=" + points[point][i]);
  }
  return assignments;
}

Grid ParseGrid(std::span<const std::string> words) {
  Grid grid;
  grid.points.emplace_back();
  std::set<std::string> seen;
  for (const std::string& word : words) {
    const std::string key = word.substr(0, word.find('='));
    const std::vector<std::string> values = Split(word.substr(key.size() + 1), ',');
    CheckAxis(key, values);
    if (!seen.insert(key).second) throw InputError("{} is given twice; write key=a,b,c", key);
    if (values.size() == 1) {
      grid.fixed.push_back(key + "=" + values[0]);
    } else {
      AddAxis(key, values, grid);
    }
  }
  return grid;
}

}  // namespace marvio
