#pragma once

#include <filesystem>
#include <optional>

// Finds the files of a video recording by their names, in upper or lower case.

namespace marvio {

bool IsVideoName(const std::filesystem::path& file);

// Nothing if `folder` has no video, or is no folder. Throws InputError if it has several.
std::optional<std::filesystem::path> FindOnlyVideo(const std::filesystem::path& folder);

// These look beside the video. They throw an InputError that lists the names they know.
std::filesystem::path FindFrameStampsFile(const std::filesystem::path& video);
std::filesystem::path FindImuFile(const std::filesystem::path& video);

}  // namespace marvio
