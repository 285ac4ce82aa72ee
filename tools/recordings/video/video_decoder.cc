#include "marvio/tools/recordings/video/video_decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "marvio/config/text.h"
#include "marvio/tools/recordings/video/ffmpeg.h"

namespace marvio {
namespace {

struct RawPixelFormat {
  std::string name;
  int type;
};

// The samples are taken as they are stored wherever an image file could hold the same, so that a
// lossless video gives what its images give.
RawPixelFormat ChooseRawPixelFormat(const std::string& stored) {
  for (const std::string deep : {"gray9", "gray10", "gray12", "gray14", "gray16"}) {
    if (stored.starts_with(deep)) return {deep, CV_16UC1};
  }
  const bool is_rgb = stored.contains("rgb") || stored.contains("bgr") || stored.contains("gbr");
  return is_rgb ? RawPixelFormat{"rgb24", CV_8UC3} : RawPixelFormat{"gray", CV_8UC1};
}

// FFmpeg weighs the colours a little differently than the reader of image files.
GrayImage GrayOfRgbFrame(const cv::Mat& rgb) {
  std::string ppm = fmt::format("P6 {} {} 255 ", rgb.cols, rgb.rows);
  ppm.append(rgb.ptr<char>(), rgb.total() * rgb.elemSize());
  return DecodeGrayImage(ppm, "a video's frame", rgb.size());
}

// The line before each frame reads "frame:7    pts:3584    pts_time:0.35".
std::optional<std::string> ReadFrameTick(std::FILE* labels) {
  while (const std::optional<std::string> line = ReadOutputLine(labels)) {
    const std::size_t key = line->find("pts:");
    if (key != std::string::npos) return line->substr(key + 4, line->find(' ', key) - key - 4);
  }
  return std::nullopt;
}

}  // namespace

void VideoDecoder::Start(cv::Size size) {
  const bool turns = video_.rotation % 180 == 90 && size != video_.size &&
                     size == cv::Size(video_.size.height, video_.size.width);
  if (!turns) CheckImageSize(video_.file, video_.size, size);
  const RawPixelFormat format = ChooseRawPixelFormat(video_.pixel_format);
  pixels_.create(size, format.type);
  // The second filter prints each frame's time, but only for a frame that has the first one's key.
  // The third keeps uneven times from the output, which has no use for them.
  ffmpeg_ = StartFfmpeg(
      "ffmpeg",
      fmt::format("-nostdin -copyts {} {}", turns ? "" : "-noautorotate",
                  video_.ticks.empty() ? "-xerror" : ""),
      video_.file,
      fmt::format("-map 0:V:0 -vf metadata=add:key=k:value=v,metadata=print:key=k:direct=1:"
                  "file='pipe\\:3',setpts=N/TB -fps_mode passthrough -pix_fmt {} -threads 1 "
                  "-flush_packets 1 -f rawvideo pipe:1",
                  format.name));
}

bool VideoDecoder::Advance() {
  const std::vector<std::int64_t>& ticks = video_.ticks;
  while (const std::optional<std::string> label = ReadFrameTick(ffmpeg_->side_output())) {
    pixels_ = cv::Mat(pixels_.size(), pixels_.type());  // The caller may still hold the last.
    const std::size_t bytes = pixels_.total() * pixels_.elemSize();
    if (std::fread(pixels_.data, 1, bytes, ffmpeg_->output()) != bytes) return false;
    if (ticks.empty()) {
      current_ = current_ ? *current_ + 1 : 0;
      return true;
    }
    const std::optional<std::int64_t> tick = ParseNumber<std::int64_t>(*label);
    const auto listed = std::ranges::lower_bound(ticks, tick.value_or(0));
    if (listed != ticks.end() && *listed == tick) {
      current_ = listed - ticks.begin();
      return true;
    }
  }
  return false;
}

GrayImage VideoDecoder::Read(std::size_t frame, cv::Size size) {
  if (!ffmpeg_) Start(size);
  while (current_ < frame && Advance()) continue;
  if (current_ == frame) {
    return pixels_.channels() == 3 ? GrayOfRgbFrame(pixels_) : GrayImage{nullptr, pixels_, ""};
  }
  const std::string complaint = FirstComplaint(*ffmpeg_);
  return {nullptr,
          {},
          fmt::format("{}: frame {} cannot be decoded ({})", video_.file.string(), frame + 1,
                      complaint.empty() ? "FFmpeg leaves it out" : complaint)};
}

}  // namespace marvio
