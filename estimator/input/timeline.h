#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "marvio/estimator/input/stamp_stream.h"

namespace marvio {

enum class Sensor : std::uint8_t { kImu, kCamera };

// Puts the stamps of the IMU and the camera on one timeline that goes on through any step of their
// clocks. Until a clock steps, a time is its stamp.
//
// A lasting jump in a stream is a gap, where input was lost, or a step of the clock. Stamps alone
// cannot always tell which, but the order of arrival can: the *lag*, by which a frame arrives
// behind the newest IMU sample, is the same after a gap and changes with a step of one clock. The
// lag counts only if it was steady before the jump and is again after it, so streams that are fed
// in batches or at random have their gaps taken as gaps.
//
// A step gets a new ClockSetting that closes it. When the other clock steps too, it gets the
// setting that restores their relation exactly.
class Timeline {
 public:
  // IMU stamp = image stamp + `time_offset`, in seconds. Times keep that offset.
  explicit Timeline(double time_offset) : time_offset_(time_offset) {}

  // See StampStream. An addition to either stream may place stamps of both. Times rise, except
  // that those of a new setting may take back the last ones of a clock that had been ahead.
  Admission Add(Sensor sensor, Nanoseconds stamp, double digest);
  std::optional<PlacedStamp> Next(Sensor sensor) { return StreamOf(sensor).Next(); }

  // Whether the newest frame lies more than kLongestLead behind the IMU, and not for a jump.
  [[nodiscard]] bool FrameIsTooLate() const;

  [[nodiscard]] const ClockSetting& camera_setting() const {
    return StreamOf(Sensor::kCamera).setting();
  }
  [[nodiscard]] ClockSetting ImuSettingAt(Nanoseconds time) const;

 private:
  // Of the last few frames, in seconds.
  class Lags {
   public:
    void Add(double lag);
    void Clear() { lags_.clear(); }
    [[nodiscard]] bool AreFew() const;
    [[nodiscard]] double Typical() const;  // zero if there are none
    [[nodiscard]] double Spread() const;   // infinite if there are too few

   private:
    std::vector<double> lags_;
  };

  StampStream& StreamOf(Sensor sensor) { return streams_[static_cast<int>(sensor)]; }
  [[nodiscard]] const StampStream& StreamOf(Sensor sensor) const {
    return streams_[static_cast<int>(sensor)];
  }

  [[nodiscard]] double RawLag() const;
  [[nodiscard]] Nanoseconds Skew() const;
  [[nodiscard]] double LeadOver(Sensor sensor, Nanoseconds others_stamp) const;
  [[nodiscard]] bool JoinsLate(Sensor sensor) const;
  [[nodiscard]] bool MayBeGap(Sensor sensor) const;
  [[nodiscard]] Nanoseconds ShiftAfterStep(Sensor sensor, bool lag_is_steady) const;
  void NoteLag();
  void TryToBegin(Sensor sensor);
  bool TryToSettleJump(Sensor sensor);
  void Step(Sensor sensor, bool lag_is_steady);

  double time_offset_;
  std::array<StampStream, 2> streams_;
  std::array<Nanoseconds, 2> beginnings_{};  // the first stamp placed
  std::vector<PlacedStamp> imu_settings_;    // each with the time at which it begins
  Nanoseconds skew_before_step_ = 0;
  bool imu_has_advanced_ = false;  // since the last frame
  Lags usual_lags_;                // on the timeline, while no stamp was held
  Lags raw_lags_;                  // of the stamps themselves, since the last jump
};

}  // namespace marvio
