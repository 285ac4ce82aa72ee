#pragma once

#include "marvio/tools/recordings/recording.h"

namespace marvio {

// A bag of ROS 1 or ROS 2: one file, or a folder with the files of one recording. See docs/bags.md.
// Null if `path` is neither.
std::unique_ptr<Recording> OpenBag(const std::filesystem::path& path, const TopicHints& hints);

}  // namespace marvio
