#include "marvio/tools/recordings/video/ffmpeg.h"

#include <array>
#include <system_error>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {

std::unique_ptr<ChildProcess> StartFfmpeg(const char* program, std::string_view before,
                                          const std::filesystem::path& video,
                                          std::string_view after) {
  // FFmpeg goes by a file's content, so a playlist could pose as a video and name other sources.
  std::vector<std::string> command =
      Split(fmt::format("{} -v error -protocol_whitelist file -format_whitelist "
                        "mov,matroska,avi,mpegts,nut,h264,hevc {} -i",
                        program, before),
            ' ');
  command.push_back("file:" + video.string());
  command.append_range(Split(after, ' '));
  std::erase(command, "");
  try {
    return std::make_unique<ChildProcess>(command);
  } catch (const std::system_error& error) {
    throw InputError("{}: cannot start {} ({}); a video needs FFmpeg 5.1 or later in the PATH",
                     video.string(), program, error.what());
  }
}

std::string FirstComplaint(const ChildProcess& program) {
  std::string line = program.Errors();
  line = line.substr(0, line.find('\n'));
  // A line begins with its source, as "[h264 @ 0x55d0] " or "file:NAME: ".
  if (line.starts_with("file:")) line.erase(0, line.rfind(": ") + 2);
  if (line.starts_with('[')) line.erase(0, line.rfind("] ") + 2);
  return Printable(line);
}

std::optional<std::string> ReadOutputLine(std::FILE* stream) {
  std::array<char, 256> buffer{};
  if (std::fgets(buffer.data(), buffer.size(), stream) == nullptr) return std::nullopt;
  std::string line = buffer.data();
  if (line.ends_with('\n')) line.pop_back();
  return line;
}

}  // namespace marvio
