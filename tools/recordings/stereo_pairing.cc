#include "marvio/tools/recordings/stereo_pairing.h"

#include <algorithm>
#include <limits>

#include "marvio/config/input_error.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// Stamps this close always count as the same time.
constexpr Nanoseconds kSameTime = 1'000'000;
// Sending one image before the other explains a lasting delay of up to about this.
constexpr Nanoseconds kMaxStampDelay = 10'000'000;

Nanoseconds UsualInterval(std::span<const Nanoseconds> stamps) {
  std::vector<Nanoseconds> intervals;
  for (std::size_t i = 1; i < stamps.size(); ++i) intervals.push_back(stamps[i] - stamps[i - 1]);
  return intervals.empty() ? std::numeric_limits<Nanoseconds>::max() : Median(intervals);
}

std::size_t NearestStamp(std::span<const Nanoseconds> stamps, Nanoseconds time) {
  const std::size_t next = std::lower_bound(stamps.begin(), stamps.end(), time) - stamps.begin();
  if (next == 0) return 0;
  return next == stamps.size() || time - stamps[next - 1] <= stamps[next] - time ? next - 1 : next;
}

// By how much cam1's stamps typically follow cam0's. The stamps of cameras that run freely are a
// quarter of `interval` apart on average, so half of them do not come within a fifth.
Nanoseconds MeasureDelay(std::span<const Nanoseconds> left, std::span<const Nanoseconds> right,
                         Nanoseconds interval, const std::string& file) {
  const Nanoseconds limit = std::clamp(interval / 5, kSameTime, kMaxStampDelay);
  std::vector<Nanoseconds> delays;
  for (const Nanoseconds stamp : right) {
    const Nanoseconds delay = stamp - left[NearestStamp(left, stamp)];
    if (std::abs(delay) <= limit) delays.push_back(delay);
  }
  if (2 * delays.size() < std::min(left.size(), right.size())) {
    throw InputError(
        "{}: only {} images of cam1 are within {:.2g} ms of one of cam0, so the cameras do not "
        "expose together, or are on different clocks or units; synchronize them or give "
        "cameras=mono",
        file, delays.size(), 1e3 * ToSeconds(limit));
  }
  return Median(delays);
}

}  // namespace

std::vector<PairedImages> PairStereoImages(std::span<const Nanoseconds> left,
                                           std::span<const Nanoseconds> right,
                                           const std::string& file,
                                           std::vector<std::string>& notes) {
  const Nanoseconds interval = std::min(UsualInterval(left), UsualInterval(right));
  const Nanoseconds delay = MeasureDelay(left, right, interval, file);
  const Nanoseconds tolerance = std::max(interval / 3, kSameTime);
  std::vector<PairedImages> frames;
  frames.reserve(left.size());
  for (std::size_t i = 0; i < left.size(); ++i) frames.push_back({left[i], i, std::nullopt});
  std::vector<Nanoseconds> wide_gaps;
  for (std::size_t j = 0; j < right.size(); ++j) {
    const Nanoseconds stamp = right[j] - delay;
    const std::size_t i = NearestStamp(left, stamp);
    if (std::abs(stamp - left[i]) > tolerance || NearestStamp(right, left[i] + delay) != j) {
      frames.push_back({stamp, std::nullopt, j});
      continue;
    }
    frames[i].right = j;
    const Nanoseconds gap = std::abs(right[j] - left[i]);
    if (gap > kSameTime) wide_gaps.push_back(gap);
  }
  std::inplace_merge(
      frames.begin(), frames.begin() + std::ssize(left), frames.end(),
      [](const PairedImages& a, const PairedImages& b) { return a.stamp < b.stamp; });
  if (!wide_gaps.empty()) {
    notes.push_back(fmt::format(
        "{}: {} images are stamped 1 to {:.1f} ms apart from cam0's; each pair is taken as exposed "
        "together, at cam0's stamp",
        file, wide_gaps.size(), 1e3 * ToSeconds(Quantile(wide_gaps, 1))));
  }
  return frames;
}

void ListFramesOf(std::span<const CameraStamps> cameras, Sequence& sequence) {
  const auto& [source, left] = cameras.front();
  sequence.frame_source = source;
  if (cameras.size() == 1) {
    for (std::size_t i = 0; i < left.size(); ++i) sequence.frames.push_back({left[i], {i}});
    return;
  }
  const auto& [right_source, right] = cameras[1];
  for (const PairedImages& pair : PairStereoImages(left, right, right_source, sequence.notes)) {
    sequence.frames.push_back({pair.stamp, {pair.left, pair.right}});
  }
}

}  // namespace marvio
