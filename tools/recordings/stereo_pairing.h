#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "marvio/tools/recordings/sequence.h"

// Two cameras that expose together often do not stamp alike: a driver stamps each image as it
// arrives, so one camera's stamps may be some milliseconds late, always or now and then.

namespace marvio {

// One frame: an image of each camera, or of one where the other dropped its own.
struct PairedImages {
  Nanoseconds stamp = 0;             // on cam0's clock
  std::optional<std::size_t> left;   // index into cam0's stamps
  std::optional<std::size_t> right;  // and cam1's
};

// Pairs images that are each other's nearest in time, and within a third of the time between
// frames. Both lists of stamps must be sorted and not empty. Each image is in exactly one frame,
// and the frames' stamps strictly increase.
//
// Adds to `notes` if the stamps of a pair differ by over 1 ms. Throws InputError if they typically
// differ by so much that the cameras cannot be exposing together. Both name `file`.
std::vector<PairedImages> PairStereoImages(std::span<const Nanoseconds> left,
                                           std::span<const Nanoseconds> right,
                                           const std::string& file,
                                           std::vector<std::string>& notes);

struct CameraStamps {
  std::string source;  // as a message should name it
  std::vector<Nanoseconds> stamps;
};

// Fills in the sequence's frames from the shots of one camera, or of two, which it pairs.
void ListFramesOf(std::span<const CameraStamps> cameras, Sequence& sequence);

}  // namespace marvio
