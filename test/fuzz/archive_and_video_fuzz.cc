// A libFuzzer target for archives, a logger's tables and ffprobe's output; ./run
// builds and runs it. Any input must be refused with an InputError, or keep the readers' promises.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <ranges>

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/archive/archive_files.h"
#include "marvio/tools/recordings/video/logger_tables.h"
#include "marvio/tools/recordings/video/video_probe.h"

namespace marvio {
namespace {

template <class Rows, class Stamp = std::identity>
void RequireIncreasing(const Rows& rows, Stamp stamp = {}) {
  if (std::ranges::adjacent_find(rows, std::greater_equal(), stamp) != rows.end()) std::abort();
}

void IgnoreRefusal(const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError&) {
  }
}

void FuzzArchive(const std::string& file) {
  const ArchiveFiles files(file);
  for (const std::string& name : files.reader().members() | std::views::keys) {
    IgnoreRefusal([&] {
      const std::string path = file + '/' + name;
      if (files.Read(path, 1).size() > 1 << 20 || !files.Exists(path)) std::abort();
    });
  }
}

void FuzzVideoProbe(const std::string& file) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> lines(std::fopen(file.c_str(), "rb"),
                                                              std::fclose);
  const Video video = ParseVideoProbe(lines.get(), file);
  RequireIncreasing(video.ticks);
  if (!video.ticks.empty() && video.ticks.size() != video.frame_count) std::abort();
}

void FuzzArchiveAndVideo(const std::string& bytes) {
  static const int descriptor = memfd_create("input", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0) {
    std::abort();
  }
  const std::string file = fmt::format("/proc/self/fd/{}", descriptor);
  RowRepairs repairs;
  IgnoreRefusal([&] { FuzzArchive(file); });
  IgnoreRefusal([&] { FuzzVideoProbe(file); });
  IgnoreRefusal([&] { RequireIncreasing(ParseFrameStamps(bytes, file, repairs)); });
  IgnoreRefusal(
      [&] { RequireIncreasing(ParseLoggedImu(bytes, file, repairs), &ImuSample::stamp); });
}

}  // namespace
}  // namespace marvio

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  marvio::FuzzArchiveAndVideo(std::string(data, data + size));
  return 0;
}
