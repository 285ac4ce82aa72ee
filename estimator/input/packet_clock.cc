#include "marvio/estimator/input/packet_clock.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "marvio/estimator/input/stamp_stream.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr double kLineMemory = 20;    // s
constexpr double kJitterRate = 0.05;  // the weight of the newest packet
constexpr double kTrendRate = 0.3;    // the same
constexpr double kOtherRate = 1.3;    // a ratio of periods that jitter does not explain

// Packets that stay off the line for both so many and so long have moved for good.
constexpr int kPacketsToSettle = 4;
constexpr double kSecondsToSettle = 0.1;
constexpr double kPacketsToTrust = 30;

constexpr double kLongestBeginning = 2.5;  // s

std::optional<PacketRhythm> LastRhythm(std::span<const ImuSample> samples) {
  PacketDetector detector;
  std::optional<PacketRhythm> rhythm;
  for (const ImuSample& sample : samples) {
    detector.Add(sample);
    if (detector.rhythm()) rhythm = detector.rhythm();
  }
  return rhythm;
}

// Counts back from the last of `samples`, if they are those that first showed the rhythm.
void RestampBeginning(std::span<ImuSample> samples, const PacketRhythm& rhythm) {
  const double seconds = SecondsBetween(samples.front().stamp, samples.back().stamp);
  const double lost = seconds - static_cast<double>(samples.size()) * rhythm.period;
  if (seconds > kLongestBeginning || lost > 1.5 * rhythm.PacketSeconds()) return;
  for (std::size_t i = samples.size() - 1; i > 0; --i) {
    samples[i - 1].stamp = samples[i].stamp - ToNanoseconds(rhythm.period);
  }
}

}  // namespace

// The rhythm counts for about as much as the few packets that first showed it.
PacketClock::Line::Line(const PacketRhythm& rhythm)
    : forgetting_(rhythm.PacketSeconds() / kLineMemory),
      weight_(0.1),
      squares_(rhythm.size * rhythm.size),
      products_(squares_ * rhythm.period) {}

void PacketClock::Line::Add(double count, double seconds) {
  const double kept = 1 - forgetting_;
  const double offset = count - mean_count_;
  weight_ = kept * weight_ + 1;
  mean_count_ += offset / weight_;
  mean_seconds_ += (seconds - mean_seconds_) / weight_;
  squares_ = kept * squares_ + offset * (count - mean_count_);
  products_ = kept * products_ + offset * (seconds - mean_seconds_);
}

void PacketClock::Add(const ImuSample& sample, const std::optional<PacketRhythm>& rhythm) {
  const Nanoseconds last = last_arrival_.value_or(sample.stamp);
  last_arrival_ = sample.stamp;
  if (rhythm_ && (!rhythm || sample.stamp < last ||
                  std::abs(std::log(rhythm->period / line_.Period())) > std::log(kOtherRate))) {
    Flush();
  }
  if (!rhythm) return ready_.push_back(sample);
  if (!rhythm_) Lock(*rhythm, std::min(last, sample.stamp));
  rhythm_ = rhythm;
  if (packets_.empty() || rhythm->BeginsPacket(SecondsBetween(last, sample.stamp))) {
    packets_.push_back({ToSeconds(sample.stamp - origin_)});
  }
  packets_.back().held.push_back(sample);
  ReleaseWhatIsSettled(false);
}

void PacketClock::Flush() {
  ReleaseWhatIsSettled(true);
  packets_.clear();
  rhythm_.reset();
}

std::optional<ImuSample> PacketClock::Next() {
  if (ready_.empty()) return std::nullopt;
  ImuSample sample = ready_.front();
  ready_.pop_front();
  return sample;
}

void PacketClock::Lock(const PacketRhythm& rhythm, Nanoseconds stamp) {
  origin_ = stamp;
  line_ = Line(rhythm);
  count_ = time_ = trend_ = 0;
  jitter_ = rhythm.PacketSeconds() / 8;
  early_packets_ = 0;
}

// A sample that is on time shows that none was lost before it.
void PacketClock::ReleaseWhatIsSettled(bool ends) {
  while (packets_.size() > 1 || (!packets_.empty() && !packets_[0].held.empty())) {
    std::vector<double> delays = Delays();
    if (!packets_[0].held.empty() && std::ranges::min(delays) > Tolerance()) {
      const bool has_waited = std::ssize(packets_) > kPacketsToSettle &&
                              packets_.back().arrival - packets_[0].arrival > kSecondsToSettle;
      if (!has_waited && !ends) return;
      if (!ends) delays.pop_back();
      SkipLostSamples(delays);
    }
    ReleaseOldest();
  }
}

// Whole packets are lost, if that fits. It then takes none of the jitter into the stamps.
void PacketClock::SkipLostSamples(const std::vector<double>& delays) {
  const double period = line_.Period();
  const double delay = std::min(delays[0], Median(delays));
  const double packet = rhythm_->size * period;
  // A young line may be off by itself. Taking that for a loss would keep its slope wrong.
  if (line_.weight() < kPacketsToTrust && delay < 0.8 * packet) return;
  const double whole = packet * std::round(delay / packet);
  const double lost = std::abs(delay - whole) < period / 4 + 3 * jitter_ ? whole : delay;
  count_ += lost / period;
  time_ += lost;
}

// The line moves with each packet. The stamps follow it smoothly, and never run far ahead.
void PacketClock::ReleaseOldest() {
  Packet& packet = packets_[0];
  const double period = line_.Period();
  for (const ImuSample& sample : packet.held) {
    const double error = line_.At(++count_) - time_ - period;
    const double step = period + std::clamp(error / rhythm_->size, -period / 2, period / 2);
    time_ += std::max(std::min(step, packet.arrival + 2 * rhythm_->PacketSeconds() - time_),
                      period / 100);
    ready_.push_back({origin_ + ToNanoseconds(time_), sample.gyro, sample.accel});
  }
  packet.held.clear();
  if (packets_.size() == 1) return;
  Learn(packet.arrival);
  packets_.pop_front();
}

// Of a whole packet, just released.
void PacketClock::Learn(double arrival) {
  const double expected = line_.At(count_) + trend_;
  const double tolerance = Tolerance();
  early_packets_ = arrival < expected - tolerance ? early_packets_ + 1 : 0;
  if (early_packets_ >= kPacketsToSettle &&
      early_packets_ * rhythm_->PacketSeconds() > kSecondsToSettle) {
    count_ += (arrival - expected) / line_.Period();  // fewer were lost than it seemed
    early_packets_ = 0;
    return;
  }
  const double delay = std::clamp(arrival - expected, -tolerance, tolerance);
  line_.Add(count_, expected + delay);
  trend_ += kTrendRate * (expected + delay - line_.At(count_) - trend_);
  jitter_ += kJitterRate * (std::abs(delay) - jitter_);
}

// By how much each packet came after its last sample, if none was lost.
std::vector<double> PacketClock::Delays() const {
  std::vector<double> delays;
  for (double count = count_; const Packet& packet : packets_) {
    count += static_cast<double>(packet.held.size());
    delays.push_back(packet.arrival - line_.At(count) - trend_);
  }
  return delays;
}

double PacketClock::Tolerance() const {
  return std::min(line_.Period() / 2 + 4 * jitter_, rhythm_->PacketSeconds() / 2);
}

std::optional<PacketRhythm> RestampPackets(std::vector<ImuSample>& samples) {
  const std::optional<PacketRhythm> rhythm = LastRhythm(samples);
  if (!rhythm) return std::nullopt;
  PacketDetector detector;
  PacketClock clock;
  std::optional<std::size_t> first_restamped;
  for (std::size_t count = 0; const ImuSample& sample : samples) {
    if (!detector.Add(sample)) continue;
    if (detector.rhythm() && !first_restamped) first_restamped = count;
    clock.Add(sample, detector.rhythm());
    ++count;
  }
  clock.Flush();
  samples.clear();
  while (const std::optional<ImuSample> sample = clock.Next()) samples.push_back(*sample);
  RestampBeginning(std::span(samples).first(first_restamped.value() + 1), *rhythm);
  std::ranges::stable_sort(samples, {}, &ImuSample::stamp);
  return rhythm;
}

}  // namespace marvio
