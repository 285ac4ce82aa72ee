#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// A stamp that is this many seconds off its stream's rhythm has jumped. Less is taken for jitter.
inline constexpr double kSmallestJump = 0.2;
// One stream may run this many seconds ahead of the other.
inline constexpr double kLongestLead = 600;

// Does not overflow, whatever a stray stamp holds.
constexpr double SecondsBetween(Nanoseconds from, Nanoseconds to) {
  return ToSeconds(to) - ToSeconds(from);
}

// Maps a sensor's stamps to the timeline, from one step of its clock to the next.
struct ClockSetting {
  int number = 0;         // counts the steps
  Nanoseconds shift = 0;  // time = stamp + shift
};

struct PlacedStamp {
  Nanoseconds time = 0;
  ClockSetting setting;
};

struct Admission {
  bool taken = false;      // if not, the stamp is out of order
  std::size_t strays = 0;  // the last this many that were taken before it will never be placed
};

// The stamps of one sensor. Those that keep its rhythm are placed at once. One that jumps begins a
// run, which is held: if the stream comes back to where it was, the run was a stray, and if not,
// the owner settles it. Stamps that go back are refused until they have gone on for 0.1 s.
class StampStream {
 public:
  struct Run {
    std::optional<Nanoseconds> from;  // the stamp before it; the stream's first run has none
    Nanoseconds first = 0;            // which was refused if the run goes back
    double period = 0;                // the stream's usual interval at that time, in seconds
    std::vector<Nanoseconds> stamps;

    // The size of the jump in seconds, negative if it goes back.
    [[nodiscard]] double Size() const { return SecondsBetween(*from, first) - period; }
  };

  // `digest` is any number that depends on the content. It tells input that is sent again from a
  // clock that has gone back.
  Admission Add(Nanoseconds stamp, double digest);

  // Places the oldest run.
  void Settle(const ClockSetting& setting);

  // The stamps placed, each once and in the order in which they were taken.
  std::optional<PlacedStamp> Next();

  // The oldest run; null if none is held.
  [[nodiscard]] const Run* held() const { return runs_.empty() ? nullptr : &runs_.front(); }
  // Whether the last stamp taken began a run.
  [[nodiscard]] bool HasJustJumped() const;
  // For how long stamps have been held, and whether that is too long for a stray.
  [[nodiscard]] double SecondsHeld() const;
  [[nodiscard]] bool IsConfirmed() const;

  [[nodiscard]] std::optional<Nanoseconds> Newest() const;  // placed or held
  [[nodiscard]] std::optional<Nanoseconds> LastTime() const;
  [[nodiscard]] double Period() const;
  [[nodiscard]] const ClockSetting& setting() const { return setting_; }

 private:
  struct Recent {
    Nanoseconds stamp;
    double digest;

    bool operator==(const Recent&) const = default;
  };
  struct Refused {
    Nanoseconds first;
    Nanoseconds last;
  };

  [[nodiscard]] bool Continues(Nanoseconds last, Nanoseconds stamp) const;
  [[nodiscard]] bool Abandons(const Run& run, Nanoseconds stamp) const;
  std::size_t DropStrays(Nanoseconds stamp);
  std::optional<Nanoseconds> ContinueBehind(Nanoseconds stamp);
  void Place(Nanoseconds stamp);

  ClockSetting setting_;
  std::optional<Nanoseconds> last_placed_;
  std::deque<Run> runs_;
  std::optional<Refused> refused_;  // stamps in a row that lie behind, but keep the rhythm
  std::deque<Recent> recent_;
  std::deque<PlacedStamp> placed_;
};

}  // namespace marvio
