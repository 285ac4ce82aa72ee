#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>

namespace marvio {

// What report.js draws: "defaults", a config, and lists of "runs", "others" and "sweeps". A config
// maps dotted keys to text. A run has its folder's name, summary and config, its tables as CSV
// text, and its path and errors. Each of `paths` is a run's or a sweep's folder, or another
// system's trajectory. Throws InputError if not.
nlohmann::ordered_json LoadReportData(std::span<const std::string> paths);

}  // namespace marvio
