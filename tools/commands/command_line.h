#pragma once

#include <span>
#include <string>
#include <vector>

#include "marvio/tools/commands/command.h"

namespace marvio {

// The flags of `command`, then those that every command takes: glog's, and --flagfile.
std::vector<Command::Flag> AcceptedFlags(const Command& command);

// Has gflags parse the words that follow the command's name, and returns those that are no flags.
// Throws InputError for a flag that the command does not take, or whose value is missing or bad.
Arguments ParseCommandLine(const Command& command, std::span<const std::string> words);

// The words that give another marvio process the logging flags of this one.
std::vector<std::string> GivenLoggingFlags();

}  // namespace marvio
