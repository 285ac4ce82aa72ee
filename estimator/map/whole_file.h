#pragma once

#include <filesystem>
#include <string_view>

namespace marvio {

// Leaves the old content or the new, never a part. Throws std::system_error.
void WriteWholeFile(const std::filesystem::path& file, std::string_view bytes);

}  // namespace marvio
