#include "marvio/tools/recordings/video/video_files.h"

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

namespace fs = std::filesystem;

// Sorted, and without the hidden files in which macOS keeps the attributes of others.
std::vector<fs::path> VisibleFilesIn(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / ".", error)) {
    const fs::path name = entry.path().filename();
    if (entry.is_regular_file(error) && !name.string().starts_with('.')) {
      files.push_back(folder / name);
    }
  }
  std::ranges::sort(files);
  return files;
}

fs::path FindTableBeside(const fs::path& video, const char* content,
                         const std::vector<std::string>& stems) {
  const std::vector<fs::path> files = VisibleFilesIn(video.parent_path());
  for (const std::string& stem : stems) {
    for (const char* extension : {".csv", ".txt"}) {
      const auto found = std::ranges::find(
          files, Lowercase(stem + extension),
          [](const fs::path& file) { return Lowercase(file.filename().string()); });
      if (found != files.end()) return *found;
    }
  }
  throw InputError("{}: found no {} beside it; name that file one of {}, with .csv or .txt",
                   video.string(), content, Join(stems, ", "));
}

}  // namespace

bool IsVideoName(const fs::path& file) {
  constexpr std::array kExtensions = {".mp4", ".mov", ".m4v",  ".mkv",  ".webm", ".avi",
                                      ".mts", ".nut", ".h264", ".h265", ".hevc"};
  return std::ranges::contains(kExtensions, Lowercase(file.extension().string()));
}

std::optional<fs::path> FindOnlyVideo(const fs::path& folder) {
  std::vector<fs::path> videos = VisibleFilesIn(folder);
  std::erase_if(videos, std::not_fn(IsVideoName));
  if (videos.size() > 1) {
    throw InputError("{}: has {} videos, such as {} and {}; name one, or move the others away",
                     folder.string(), videos.size(), Quoted(videos[0].filename().string()),
                     Quoted(videos[1].filename().string()));
  }
  return videos.empty() ? std::nullopt : std::optional(videos[0]);
}

// Names made from the video's come first, so that several recordings can share a folder. The MARS
// logger has the stamps in its metadata on iOS, but on Android that also lists frames it dropped.
fs::path FindFrameStampsFile(const fs::path& video) {
  const std::string stem = video.stem();
  return FindTableBeside(video, "stamps of its frames",
                         {stem + "_timestamps", stem + "_times", "frame_timestamps", "timestamps",
                          "times", stem, "frames", "movie_metadata"});
}

fs::path FindImuFile(const fs::path& video) {
  return FindTableBeside(video, "table of gyroscope and accelerometer",
                         {video.stem().string() + "_imu", "gyro_accel", "imu", "imu_data"});
}

}  // namespace marvio
