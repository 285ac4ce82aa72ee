#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "marvio/tools/recordings/sequence.h"

// gnss0/data.csv and wheel0/data.csv, which docs/aiding.md describes. As in tables.h, stamps
// strictly increase, and faults throw InputError.

namespace marvio {

// Its headings tell degrees from metres. Rows with no position are gaps.
RecordedFixes ParseFixTable(std::string_view text, const std::string& file, RowRepairs& repairs);

std::vector<WheelSpeed> ParseSpeedTable(std::string_view text, const std::string& file,
                                        RowRepairs& repairs);

}  // namespace marvio
