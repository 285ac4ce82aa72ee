#pragma once

#include "marvio/tools/recordings/sequence.h"
#include "marvio/tools/recordings/video/video_probe.h"

namespace marvio {

// The stamp of each of the video's frames, from the table in `file`. Adds both to the sequence's
// files, the table last, and adds to its notes.
//
// Nothing tells which frames lack a stamp, or which stamps a frame, so counts that differ throw
// InputError. The exception is a file that shows damage: then the frames before it are kept.
std::vector<Nanoseconds> LoadFrameStamps(const Video& video, const std::filesystem::path& file,
                                         Sequence& sequence);

}  // namespace marvio
