#include "marvio/tools/recordings/video/frame_stamps.h"

#include <cmath>

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/file_source.h"
#include "marvio/tools/recordings/video/logger_tables.h"

namespace marvio {
namespace {

// Damage may also take frames from the middle, which shows as a step in the video's own times that
// the stamps do not have. Returns the number of frames before the first such step.
std::size_t CountFramesInStep(const Video& video, const std::vector<Nanoseconds>& stamps) {
  const std::vector<std::int64_t>& ticks = video.ticks;
  for (std::size_t i = 1; i < ticks.size(); ++i) {
    const double shown = (static_cast<double>(ticks[i]) - ticks[i - 1]) * video.seconds_per_tick;
    const double stamped = ToSeconds(stamps[i] - stamps[i - 1]);
    if (std::abs(shown - stamped) > stamped / 2) return i;
  }
  return ticks.size();
}

void NoteVideoRotation(const Video& video, Sequence& sequence) {
  if (video.rotation == 0) return;
  const cv::Size size = video.size;
  const bool size_tells = video.rotation % 180 == 90 && size.width != size.height;
  sequence.notes.push_back(fmt::format(
      "{}: players turn this video by {} degrees; {}", video.file.string(),
      std::min(video.rotation, 360 - video.rotation),
      size_tells ? fmt::format("a calibration for {0}x{1} gets its frames as stored, and one for "
                               "{1}x{0} gets them turned",
                               size.width, size.height)
                 : "its frames are used as stored, so the calibration must be for those"));
}

}  // namespace

std::vector<Nanoseconds> LoadFrameStamps(const Video& video, const std::filesystem::path& file,
                                         Sequence& sequence) {
  sequence.files.insert(sequence.files.end(), {video.file, file});
  NoteVideoRotation(video, sequence);
  const std::size_t cuts_before = sequence.repairs.cut_off.size();
  std::vector<Nanoseconds> stamps =
      ParseFrameStamps(DiskFiles().ReadTable(file), file, sequence.repairs);
  const bool is_damaged = !video.complaint.empty();
  if (stamps.size() == video.frame_count) {
    if (is_damaged) {
      sequence.notes.push_back(
          fmt::format("{}: FFmpeg finds a fault in it ({})", video.file.string(), video.complaint));
    }
    return stamps;
  }

  const std::string counts =
      fmt::format("{}: has {} frames, but {} has {} stamps", video.file.string(), video.frame_count,
                  file.string(), stamps.size());
  const bool lacks_frames = video.frame_count < stamps.size();
  if (lacks_frames && is_damaged && !video.ticks.empty()) {
    stamps.resize(CountFramesInStep(video, stamps));
    sequence.notes.push_back(
        fmt::format("{}; the video is cut short or damaged ({}), and is used up to frame {}",
                    counts, video.complaint, stamps.size()));
  } else if (!lacks_frames && sequence.repairs.cut_off.size() > cuts_before) {
    sequence.notes.push_back(counts + "; the frames after the last whole stamp are left out");
  } else {
    throw InputError(
        "{}; each frame needs one. If the logger stopped one of the two early, {}", counts,
        lacks_frames
            ? fmt::format("keep only the first {} stamps", video.frame_count)
            : fmt::format("cut the video with ffmpeg's -frames:v {} -c copy", stamps.size()));
  }
  return stamps;
}

}  // namespace marvio
