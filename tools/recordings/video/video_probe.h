#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <opencv2/core/types.hpp>
#include <string>
#include <vector>

namespace marvio {

// What a container says of its first video stream. No frame has been decoded for it.
struct Video {
  std::filesystem::path file;
  cv::Size size;             // of the frames as they are stored
  std::string pixel_format;  // in FFmpeg's words
  int rotation = 0;          // that a player is asked to apply, in degrees from 0 to 359
  std::size_t frame_count = 0;
  // When each frame is shown. It strictly increases, or is empty if the container does not tell
  // every frame from the others by its time.
  std::vector<std::int64_t> ticks;
  double seconds_per_tick = 0;
  std::string complaint;  // FFmpeg's first, if the container is damaged
};

// Reads through the file once. Throws InputError if it holds no frame, or over ten million.
Video ProbeVideo(const std::filesystem::path& file);

// The part of that which reads ffprobe's lines of KEY=VALUE.
Video ParseVideoProbe(std::FILE* lines, const std::filesystem::path& file);

}  // namespace marvio
