#pragma once

#include <gflags/gflags.h>

#include "marvio/tools/commands/command.h"
#include "marvio/tools/run/run_input.h"

// The flags that several commands take. Their help is in each Command.
DECLARE_string(config);
DECLARE_string(calibration);
DECLARE_string(output);
DECLARE_string(start);
DECLARE_string(duration);
DECLARE_int32(threads);
DECLARE_bool(overwrite);

namespace marvio {

// The flags that RequestFromFlags() reads, followed by `more`.
std::vector<Command::Flag> SequenceFlags(const std::vector<Command::Flag>& more);

// Throws InputError unless there is exactly one operand, the sequence.
RunRequest RequestFromFlags(const Arguments& arguments);

}  // namespace marvio
