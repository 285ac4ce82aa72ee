#include "marvio/estimator/input/stamp_stream.h"

#include <algorithm>
#include <cmath>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr double kLongestStray = 0.099;  // s; just short of one interval at 10 Hz
constexpr std::size_t kMostStrays = 2;
constexpr double kRepeatMemory = 5;  // s
constexpr std::size_t kPeriodIntervals = 9;

}  // namespace

Admission StampStream::Add(Nanoseconds stamp, double digest) {
  const auto is_behind = [&] { return Newest() && stamp <= *Newest(); };
  if (is_behind() && std::ranges::count(recent_, Recent{stamp, digest}) > 0) return {};
  const std::size_t strays = DropStrays(stamp);
  const std::optional<Nanoseconds> first = is_behind() ? ContinueBehind(stamp) : stamp;
  if (!first) return {false, strays};
  refused_.reset();

  const std::optional<Nanoseconds> newest = Newest();
  if (!newest || !Continues(*newest, stamp)) {
    runs_.push_back({newest, *first, Period(), {stamp}});
  } else if (!runs_.empty()) {
    runs_.back().stamps.push_back(stamp);
  } else {
    Place(stamp);
  }
  recent_.push_back({stamp, digest});
  while (recent_.size() > kPeriodIntervals + 1 &&
         std::abs(SecondsBetween(recent_.front().stamp, stamp)) > kRepeatMemory) {
    recent_.pop_front();
  }
  return {true, strays};
}

bool StampStream::Continues(Nanoseconds last, Nanoseconds stamp) const {
  const double interval = SecondsBetween(last, stamp);
  return stamp > last && (interval < kSmallestJump || interval < kSmallestJump + Period());
}

// Whether `stamp` lies nearer to where the stream would be without the run than to the run.
bool StampStream::Abandons(const Run& run, Nanoseconds stamp) const {
  if (Continues(run.stamps.back(), stamp)) return false;
  const double after_run = SecondsBetween(run.stamps.back(), stamp);
  if (!run.from) return after_run < -kSmallestJump || after_run > kLongestLead;
  return stamp > *run.from && std::abs(after_run + run.Size() - run.period) < std::abs(after_run);
}

std::size_t StampStream::DropStrays(Nanoseconds stamp) {
  std::size_t strays = 0;
  while (!runs_.empty() && Abandons(runs_.back(), stamp)) {
    strays += runs_.back().stamps.size();
    runs_.pop_back();
  }
  recent_.resize(recent_.size() - std::min(strays, recent_.size()));
  return strays;
}

// Returns where the stream went back to, once it has stayed there.
std::optional<Nanoseconds> StampStream::ContinueBehind(Nanoseconds stamp) {
  if (!refused_ || !Continues(refused_->last, stamp)) refused_ = {stamp, stamp};
  refused_->last = stamp;
  const bool stays = SecondsBetween(refused_->first, stamp) > kLongestStray;
  const bool jumped = SecondsBetween(refused_->first, *Newest()) + Period() > kSmallestJump;
  return stays && jumped ? std::optional(refused_->first) : std::nullopt;
}

void StampStream::Place(Nanoseconds stamp) {
  last_placed_ = stamp;
  placed_.push_back({stamp + setting_.shift, setting_});
}

void StampStream::Settle(const ClockSetting& setting) {
  setting_ = setting;
  for (const Nanoseconds stamp : runs_.front().stamps) Place(stamp);
  runs_.pop_front();
}

std::optional<PlacedStamp> StampStream::Next() {
  if (placed_.empty()) return std::nullopt;
  const PlacedStamp placed = placed_.front();
  placed_.pop_front();
  return placed;
}

bool StampStream::HasJustJumped() const {
  return !runs_.empty() && runs_.back().stamps.size() == 1;
}

// Each further jump counts for a little, so that a stream of nothing but jumps is settled too.
double StampStream::SecondsHeld() const {
  double seconds = -kLongestStray;
  for (const Run& run : runs_) {
    seconds += kLongestStray + SecondsBetween(run.stamps.front(), run.stamps.back());
  }
  return seconds;
}

bool StampStream::IsConfirmed() const {
  std::size_t count = 0;
  for (const Run& run : runs_) count += run.stamps.size();
  return count > kMostStrays && SecondsHeld() > kLongestStray;
}

std::optional<Nanoseconds> StampStream::Newest() const {
  return runs_.empty() ? last_placed_ : runs_.back().stamps.back();
}

std::optional<Nanoseconds> StampStream::LastTime() const {
  return last_placed_ ? std::optional(*last_placed_ + setting_.shift) : std::nullopt;
}

// Zero until there are enough intervals to outvote a jump.
double StampStream::Period() const {
  std::vector<double> intervals;
  for (std::size_t i = recent_.size(); i > 1 && intervals.size() < kPeriodIntervals; --i) {
    intervals.push_back(SecondsBetween(recent_[i - 2].stamp, recent_[i - 1].stamp));
  }
  return intervals.size() > kMostStrays ? std::max(0.0, Median(std::move(intervals))) : 0;
}

}  // namespace marvio
