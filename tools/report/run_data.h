#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>

namespace marvio {

// What report.js draws: {"defaults": config, "runs": [run, ...]}. A config maps dotted keys to
// text. A run has its folder's name, summary and config, its tables as CSV text, and its path and
// errors. Throws InputError if a folder holds no run.
nlohmann::ordered_json LoadReportData(std::span<const std::string> folders);

}  // namespace marvio
