#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "marvio/tools/recordings/video/child_process.h"

// FFmpeg is used through its programs. Merely loading its libraries would add 35 ms to every start.

namespace marvio {

// Starts `program`, which is ffmpeg or ffprobe, with the options `before` and `after` its input.
// They are split at spaces, and must hold no text of the user's. The program can open nothing but
// `video`, and that only as a plain container. Throws InputError if it is not installed.
std::unique_ptr<ChildProcess> StartFfmpeg(const char* program, std::string_view before,
                                          const std::filesystem::path& video,
                                          std::string_view after);

// The first thing that the program has complained of, in a few words; empty if nothing.
std::string FirstComplaint(const ChildProcess& program);

// The next line of a program's output, without its ending; nothing at the end. One of over 255
// bytes comes in pieces.
std::optional<std::string> ReadOutputLine(std::FILE* stream);

}  // namespace marvio
