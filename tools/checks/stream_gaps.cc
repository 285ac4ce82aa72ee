#include "marvio/tools/checks/stream_gaps.h"

#include <fmt/core.h>

#include "marvio/tools/checks/sequence_checks.h"

namespace marvio {
namespace {

// With the sample on either side, since the first or the last frame may lie in a gap.
std::vector<Nanoseconds> ImuStampsAroundFrames(const RunInput& input) {
  const Nanoseconds offset = ToNanoseconds(input.calibration.time_offset);
  std::vector<Nanoseconds> stamps;
  for (const ImuSample& sample : input.sequence.imu) {
    if (sample.stamp <= input.sequence.frames.front().stamp + offset) stamps.clear();
    stamps.push_back(sample.stamp);
    if (sample.stamp >= input.sequence.frames.back().stamp + offset) break;
  }
  return stamps;
}

// With the first and the last frame, so that a camera that starts late or stops early has a gap.
std::vector<Nanoseconds> ImageStampsAndEnds(const std::vector<FrameEntry>& frames, int camera) {
  std::vector<Nanoseconds> stamps;
  for (const FrameEntry& frame : frames) {
    const bool is_end = &frame == &frames.front() || &frame == &frames.back();
    if (is_end || frame.shots[camera]) stamps.push_back(frame.stamp);
  }
  return stamps;
}

StreamGaps GapsOf(std::string sensor, const std::vector<Nanoseconds>& stamps) {
  const StreamTiming timing = MeasureStamps(stamps);
  return {std::move(sensor), timing.gaps, timing.longest_gap};
}

}  // namespace

std::vector<StreamGaps> FindGaps(const RunInput& input) {
  std::vector<StreamGaps> gaps = {GapsOf("imu0", ImuStampsAroundFrames(input))};
  for (int camera = 0; camera < input.sequence.camera_count; ++camera) {
    gaps.push_back(
        GapsOf(fmt::format("cam{}", camera), ImageStampsAndEnds(input.sequence.frames, camera)));
  }
  return gaps;
}

}  // namespace marvio
