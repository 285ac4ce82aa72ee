#pragma once

#include "marvio/tools/recordings/recording.h"

namespace marvio {

// Judges by the name alone. It is true also of the kinds that OpenArchive() refuses with a remedy.
bool IsArchiveName(const std::filesystem::path& file);

// A zip or tar that holds one sequence in EuRoC's layout, at any depth, which is read where it
// lies; see docs/archives-and-video.md. Throws InputError.
std::unique_ptr<Recording> OpenArchive(const std::filesystem::path& file,
                                       const TopicHints& hints = {});

}  // namespace marvio
