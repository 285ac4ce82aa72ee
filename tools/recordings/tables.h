#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "marvio/frontend/feature_observation.h"
#include "marvio/tools/recordings/csv_reader.h"
#include "marvio/tools/recordings/sequence.h"

// The tables of a EuRoC folder. Each parser returns rows whose stamps strictly
// increase, or throws InputError.

namespace marvio {

struct ImageRow {
  Nanoseconds stamp = 0;
  std::string file;
};

struct TrackPoint {
  TrackId track = 0;
  Eigen::Vector2d pixel = Eigen::Vector2d::Zero();
};

// The rows of a tracks.csv that share a stamp.
struct TrackShot {
  Nanoseconds stamp = 0;
  std::vector<TrackPoint> points;  // their tracks strictly increase
};

// Samples that were stamped on arrival, in packets, get even stamps.
std::vector<ImuSample> ParseImuTable(std::string_view text, const std::string& file,
                                     RowRepairs& repairs);
// The same in two steps, so that a format can give the layout its own unit of time.
CsvLayout ImuTableLayout();
std::vector<ImuSample> ParseImuRows(std::string_view text, const std::string& file,
                                    const CsvLayout& layout, RowRepairs& repairs);
std::vector<ImageRow> ParseImageTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs);
// The rows may come in any order. A track that is at two pixels at one time is a fault.
std::vector<TrackShot> ParseTrackTable(std::string_view text, const std::string& file,
                                       RowRepairs& repairs);
// Only the poses. Rows that are NaN or have no orientation are gaps.
std::vector<NavState> ParseTruthTable(std::string_view text, const std::string& file,
                                      RowRepairs& repairs);
// The same, or in TUM's form, which is known by its stamps in seconds and has the quaternion's w
// last.
std::vector<NavState> ParseTruthOfEitherForm(std::string_view text, const std::string& file,
                                             RowRepairs& repairs);

}  // namespace marvio
