#pragma once

#include "marvio/tools/recordings/sequence.h"

namespace marvio {

// Adds a note for each of the sequence's repairs that is not merely counted.
void NoteRepairs(Sequence& sequence);

}  // namespace marvio
