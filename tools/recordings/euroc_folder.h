#pragma once

#include "marvio/tools/recordings/file_source.h"
#include "marvio/tools/recordings/recording.h"

namespace marvio {

// A folder in the layout of the EuRoC data set, which TUM-VI's export shares; see docs/formats.md.
// `folder` holds cam0 and imu0, or is the one above its mav0. Throws InputError if it is neither.
// `files` must outlive the recording.
std::unique_ptr<Recording> OpenEurocFolder(const std::filesystem::path& folder,
                                           const FileSource& files = DiskFiles(),
                                           const TopicHints& hints = {});

}  // namespace marvio
