#include "marvio/tools/recordings/video/video_probe.h"

#include <algorithm>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/recordings/video/ffmpeg.h"

namespace marvio {
namespace {

constexpr std::size_t kMostVideoFrames = 10'000'000;

void TakeVideoProperty(const std::string& key, const std::string& value, Video& video) {
  const int number = ParseNumber<int>(value).value_or(0);
  if (key == "width") video.size.width = number;
  if (key == "height") video.size.height = number;
  if (key == "pix_fmt") video.pixel_format = value;
  if (key == "rotation") video.rotation = (number % 360 + 360) % 360;
  if (key == "time_base") {
    const std::vector<std::string> fraction = Split(value + '/', '/');
    video.seconds_per_tick =
        ParseNumber<double>(fraction[0]).value_or(0) / ParseNumber<double>(fraction[1]).value_or(1);
  }
}

}  // namespace

Video ParseVideoProbe(std::FILE* lines, const std::filesystem::path& file) {
  Video video;
  video.file = file;
  std::optional<std::int64_t> tick;
  while (const std::optional<std::string> line = ReadOutputLine(lines)) {
    const std::size_t equals = line->find('=');
    const std::string key = line->substr(0, equals);
    const std::string value = line->substr(equals + 1);
    if (key == "pts") {
      tick = ParseNumber<std::int64_t>(value);
    } else if (key != "flags") {
      TakeVideoProperty(key, value, video);
    } else if (!value.contains('D')) {  // D marks a frame that an edit has cut, and nothing shows.
      if (++video.frame_count > kMostVideoFrames) {
        throw InputError("{}: over the limit of {} frames", file.string(), kMostVideoFrames);
      }
      if (tick) video.ticks.push_back(*tick);
    }
  }
  // Frames are stored in the order in which they are decoded.
  std::ranges::sort(video.ticks);
  if (video.ticks.size() != video.frame_count ||
      std::ranges::adjacent_find(video.ticks) != video.ticks.end()) {
    video.ticks.clear();
  }
  return video;
}

Video ProbeVideo(const std::filesystem::path& file) {
  const auto probe = StartFfmpeg("ffprobe",
                                 "-select_streams V:0 -of default=noprint_wrappers=1 -show_entries "
                                 "packet=pts,flags:stream=width,height,pix_fmt,time_base:"
                                 "stream_side_data=rotation",
                                 file, "");
  Video video = ParseVideoProbe(probe->output(), file);
  video.complaint = FirstComplaint(*probe);
  if (video.frame_count > 0 && !video.size.empty()) return video;
  if (video.complaint.contains("moov atom")) {
    throw InputError(
        "{}: is cut short or was never closed, so it lacks the index that an MP4 has at its end",
        file.string());
  }
  throw InputError("{}: not a video that can be read ({})", file.string(),
                   video.complaint.empty() ? "it has no frames" : video.complaint);
}

}  // namespace marvio
