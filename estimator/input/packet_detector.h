#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// How an IMU's samples typically come, where its driver stamps them on arrival.
struct PacketRhythm {
  double period = 0;  // s between samples, as they were taken
  int size = 0;       // samples in a packet

  [[nodiscard]] double PacketSeconds() const { return period * size; }
  [[nodiscard]] bool BeginsPacket(double interval) const { return interval > period / 2; }
};

// Tells from an IMU's stamps whether they are those of packets: several samples with nearly or
// exactly the same stamp, then a pause, time and again. That takes four packets and 24 samples.
// Jitter and gaps in a stream that is stamped sample by sample do not pass for packets.
class PacketDetector {
 public:
  // Returns false, and takes no note of it, for a sample that is sent again with the last stamp.
  bool Add(const ImuSample& sample);

  // Empty unless the recent samples came in packets.
  [[nodiscard]] const std::optional<PacketRhythm>& rhythm() const { return rhythm_; }

 private:
  [[nodiscard]] std::optional<PacketRhythm> Measure(double shortest_pause) const;

  std::vector<ImuSample> at_last_stamp_;
  std::deque<double> intervals_;  // s, the newest first
  double since_pause_ = 0;        // s
  std::optional<PacketRhythm> rhythm_;
};

}  // namespace marvio
