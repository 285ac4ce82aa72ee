#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace marvio {

// One HTML page, which needs no other file, on the runs in these folders. Throws InputError.
std::string FormatReport(std::span<const std::string> folders);

// Whether FormatReport() made this file, so that nothing is lost by replacing it.
bool IsReport(const std::filesystem::path& file);

}  // namespace marvio
