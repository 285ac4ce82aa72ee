#include "marvio/estimator/input/packet_detector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "marvio/estimator/input/stamp_stream.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr double kLongestPacket = 0.6;     // s
constexpr double kLongestHandover = 2e-3;  // s that a driver spends on a sample of a packet
constexpr double kBunching = 3;            // how much closer than they were taken such samples lie

constexpr std::size_t kFewestPackets = 3;
constexpr int kFewestPacketSamples = 24;
constexpr std::size_t kMostPackets = 31;
constexpr std::size_t kMostIntervals = 16384;
constexpr std::size_t kLargestPacket = kMostIntervals / (kFewestPackets + 2);

}  // namespace

bool PacketDetector::Add(const ImuSample& sample) {
  const auto is_same = [&](const ImuSample& other) {
    return other.gyro == sample.gyro && other.accel == sample.accel;
  };
  const Nanoseconds last = at_last_stamp_.empty() ? sample.stamp : at_last_stamp_[0].stamp;
  if (sample.stamp != last) at_last_stamp_.clear();
  if (at_last_stamp_.size() == kLargestPacket || std::ranges::any_of(at_last_stamp_, is_same)) {
    return false;
  }
  at_last_stamp_.push_back(sample);

  const double interval = std::abs(SecondsBetween(last, sample.stamp));
  const bool is_pause = rhythm_ ? rhythm_->BeginsPacket(interval)
                                : !intervals_.empty() && interval > kBunching * intervals_[0];
  since_pause_ = is_pause ? 0 : since_pause_ + interval;
  if (is_pause) {
    rhythm_ =
        Measure(rhythm_ ? rhythm_->period / 2 : std::min(interval / kBunching, kLongestHandover));
  }
  if (since_pause_ > kLongestPacket) rhythm_.reset();
  intervals_.push_front(interval);
  if (intervals_.size() > kMostIntervals) intervals_.pop_back();
  return true;
}

// Medians, so that lost and late packets do not count.
std::optional<PacketRhythm> PacketDetector::Measure(double shortest_pause) const {
  std::vector<int> sizes;
  std::vector<double> periods;
  std::vector<double> handovers;
  int samples = 0;
  int size = 0;
  double handover = 0;
  for (auto interval = intervals_.begin();
       interval != intervals_.end() && sizes.size() < kMostPackets; ++interval) {
    ++size;
    if (*interval <= shortest_pause) {
      handover += *interval;
      continue;
    }
    sizes.push_back(size);
    periods.push_back((*interval + handover) / size);
    if (size > 1) handovers.push_back(handover / (size - 1));
    samples += std::exchange(size, 0);
    handover = 0;
  }
  if (sizes.size() < kFewestPackets || samples < kFewestPacketSamples) return std::nullopt;
  const PacketRhythm rhythm{Median(periods), Median(sizes)};
  // It takes more to begin than to go on, or packets of one or two samples would come and go.
  const bool is_bunched = 4 * handovers.size() > (rhythm_ ? 1 : 3) * sizes.size() &&
                          kBunching * Median(handovers) < rhythm.period;
  if (!is_bunched || rhythm.PacketSeconds() > kLongestPacket) return std::nullopt;
  return rhythm;
}

}  // namespace marvio
