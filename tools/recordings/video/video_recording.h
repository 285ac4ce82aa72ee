#pragma once

#include "marvio/tools/recordings/recording.h"

namespace marvio {

// Whether `path` is a video, or a folder that has one and is not in EuRoC's layout. Throws
// InputError if such a folder has several.
bool IsVideoRecording(const std::filesystem::path& path);

// One camera's video, with a table of its frames' stamps and a table of the IMU beside it; see
// docs/archives-and-video.md. `path` is as above. Throws InputError.
std::unique_ptr<Recording> OpenVideoRecording(const std::filesystem::path& path);

}  // namespace marvio
