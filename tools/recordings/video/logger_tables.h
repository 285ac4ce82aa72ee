#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "marvio/tools/recordings/sequence.h"

// The tables that a logger writes beside a video. Their stamps may be in s, ms, us or ns. The
// heading tells which, or else the only unit in which the sensor has a usual rate. Each parser
// returns rows whose stamps strictly increase, or throws InputError.

namespace marvio {

// One row for each frame, of which only the stamp is read. Since a row's place tells its frame, one
// that is out of order is a fault.
std::vector<Nanoseconds> ParseFrameStamps(std::string_view text, const std::string& file,
                                          RowRepairs& repairs);

// As ParseImuTable().
std::vector<ImuSample> ParseLoggedImu(std::string_view text, const std::string& file,
                                      RowRepairs& repairs);

}  // namespace marvio
