#include "marvio/estimator/input/timeline.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr std::size_t kFewestLags = 5;
constexpr std::size_t kMostLags = 20;

// All in seconds.
constexpr double kStepWait = 0.5;      // a step must last this long
constexpr double kLagWait = 2;         // and then this long for a steady lag to show
constexpr double kLiveJitter = 0.1;    // of the lag, where drivers deliver as they measure
constexpr double kLongestLatency = 1;  // of such a driver
constexpr double kLagResolution = 0.01;

Sensor OtherThan(Sensor sensor) { return sensor == Sensor::kImu ? Sensor::kCamera : Sensor::kImu; }

// How the lag changes when this sensor's stamps move ahead.
int LagSign(Sensor sensor) { return sensor == Sensor::kImu ? 1 : -1; }

// A difference of less than this is too small to be the jump.
double ToleranceOf(const StampStream::Run& run) {
  return std::min(std::abs(run.Size()) / 2, kLongestLatency);
}

}  // namespace

void Timeline::Lags::Add(double lag) {
  if (lags_.size() == kMostLags) lags_.erase(lags_.begin());
  lags_.push_back(lag);
}

bool Timeline::Lags::AreFew() const { return lags_.size() < kFewestLags; }

double Timeline::Lags::Typical() const { return Median(lags_); }

double Timeline::Lags::Spread() const {
  if (AreFew()) return std::numeric_limits<double>::infinity();
  return Quantile(lags_, 0.9) - Quantile(lags_, 0.1);
}

Admission Timeline::Add(Sensor sensor, Nanoseconds stamp, double digest) {
  const Admission admission = StreamOf(sensor).Add(stamp, digest);
  if (!admission.taken) return admission;
  if (admission.strays > 0 || StreamOf(sensor).HasJustJumped()) raw_lags_.Clear();
  const bool follows_imu = std::exchange(imu_has_advanced_, sensor == Sensor::kImu);
  if (sensor == Sensor::kCamera && follows_imu) NoteLag();

  TryToBegin(sensor);
  // Only at the stream's own stamps, or the other could pass by a stray and seem to confirm it.
  while (TryToSettleJump(sensor)) {
  }
  TryToBegin(OtherThan(sensor));
  return admission;
}

// How far the sensor's newest stamp is ahead of one of the other's.
double Timeline::LeadOver(Sensor sensor, Nanoseconds others_stamp) const {
  return SecondsBetween(others_stamp, *StreamOf(sensor).Newest()) - LagSign(sensor) * time_offset_;
}

double Timeline::RawLag() const {
  return LeadOver(Sensor::kImu, *StreamOf(Sensor::kCamera).Newest());
}

// What the settings add to the lag.
Nanoseconds Timeline::Skew() const {
  return StreamOf(Sensor::kImu).setting().shift - StreamOf(Sensor::kCamera).setting().shift;
}

void Timeline::NoteLag() {
  if (!StreamOf(Sensor::kImu).Newest()) return;
  raw_lags_.Add(RawLag());
  if (streams_[0].held() == nullptr && streams_[1].held() == nullptr) {
    usual_lags_.Add(RawLag() + ToSeconds(Skew()));
  }
}

// Whether a stream that begins belongs with the other's present, and not with its beginning.
bool Timeline::JoinsLate(Sensor sensor) const {
  const Sensor other = OtherThan(sensor);
  return StreamOf(other).LastTime() &&
         std::abs(LeadOver(sensor, *StreamOf(other).Newest())) <
             std::abs(LeadOver(sensor, beginnings_[static_cast<int>(other)]));
}

// The first stamp may be a stray too. Later ones confirm it, or the other stream does.
void Timeline::TryToBegin(Sensor sensor) {
  StampStream& stream = StreamOf(sensor);
  if (stream.held() == nullptr || stream.held()->from) return;
  const StampStream& other = StreamOf(OtherThan(sensor));
  const bool late = JoinsLate(sensor);
  if (late && other.held() != nullptr) return;
  const std::optional<Nanoseconds> partner =
      late || !other.LastTime() ? other.Newest() : beginnings_[static_cast<int>(OtherThan(sensor))];
  if (!stream.IsConfirmed() && !(partner && std::abs(LeadOver(sensor, *partner)) < kSmallestJump)) {
    return;
  }
  beginnings_[static_cast<int>(sensor)] = stream.held()->first;
  const ClockSetting setting{0, late ? other.setting().shift : 0};
  if (sensor == Sensor::kImu) {
    imu_settings_.push_back({std::numeric_limits<Nanoseconds>::min(), setting});
  }
  stream.Settle(setting);
}

// A jump of more than the longest lead is a gap only if the other stream went on through it.
bool Timeline::MayBeGap(Sensor sensor) const {
  const StampStream& stream = StreamOf(sensor);
  const double size = stream.held()->Size();
  if (size < kLongestLead) return stream.held()->first > *stream.held()->from;
  const std::optional<Nanoseconds> reached = StreamOf(OtherThan(sensor)).LastTime();
  return reached &&
         SecondsBetween(*stream.LastTime(), *reached) + LagSign(sensor) * time_offset_ > size / 2;
}

bool Timeline::TryToSettleJump(Sensor sensor) {
  StampStream& stream = StreamOf(sensor);
  if (stream.held() == nullptr || !stream.held()->from) return false;
  const StampStream& other = StreamOf(OtherThan(sensor));
  const double tolerance = ToleranceOf(*stream.held());
  const bool was_steady = usual_lags_.Spread() < tolerance;
  const bool is_steady = was_steady && raw_lags_.Spread() < tolerance / 2;
  const bool has_waited = stream.SecondsHeld() >= (was_steady && !is_steady ? kLagWait : kStepWait);

  if (MayBeGap(sensor)) {
    // The IMU runs up to a frame's interval further ahead than it is when a frame arrives.
    const double slack = sensor == Sensor::kImu ? other.Period() / 2 : 0;
    const double ahead =
        other.Newest()
            ? LagSign(sensor) * (RawLag() + ToSeconds(Skew()) - usual_lags_.Typical()) - slack
            : kLongestLead;
    // A frame that comes just when the IMU says it should is not kept waiting for the next.
    const bool is_expected = sensor == Sensor::kCamera && other.held() == nullptr &&
                             std::abs(ahead) < kLiveJitter &&
                             (usual_lags_.AreFew() || usual_lags_.Spread() < kLiveJitter);
    const bool is_no_step = !was_steady || ahead < tolerance || (has_waited && !is_steady);
    if (is_expected || (stream.IsConfirmed() && is_no_step)) {
      stream.Settle(stream.setting());
      return true;
    }
  }
  if (has_waited) Step(sensor, is_steady);
  return has_waited;
}

void Timeline::Step(Sensor sensor, bool lag_is_steady) {
  StampStream& stream = StreamOf(sensor);
  ClockSetting setting{stream.setting().number + 1, ShiftAfterStep(sensor, lag_is_steady)};
  // The clocks disagreed before, and this step has set them right.
  if (lag_is_steady && std::abs(usual_lags_.Typical()) > kLongestLatency &&
      std::abs(raw_lags_.Typical()) < kLongestLatency) {
    setting.shift = StreamOf(OtherThan(sensor)).setting().shift;
    usual_lags_.Clear();
  }
  if (sensor == Sensor::kImu) {
    imu_settings_.push_back({stream.held()->stamps.front() + setting.shift, setting});
  }
  skew_before_step_ = Skew();
  stream.Settle(setting);
}

// The stream's rhythm gives the step's size to within the jitter of two stamps, unless input was
// lost with it, as when a driver starts anew. The lag shows that, and then stands in.
Nanoseconds Timeline::ShiftAfterStep(Sensor sensor, bool lag_is_steady) const {
  const StampStream& stream = StreamOf(sensor);
  const StampStream& other = StreamOf(OtherThan(sensor));
  const StampStream::Run& run = *stream.held();
  Nanoseconds shift = *stream.LastTime() + ToNanoseconds(run.period) - run.first;
  double tolerance = ToleranceOf(run);
  if (lag_is_steady && other.held() == nullptr) {
    const double spread = std::max(usual_lags_.Spread(), raw_lags_.Spread());
    const bool live = spread < kLiveJitter;
    const Nanoseconds by_lag =
        other.setting().shift +
        LagSign(sensor) * ToNanoseconds(usual_lags_.Typical() - raw_lags_.Typical());
    if (std::abs(SecondsBetween(shift, by_lag)) >
        spread + (live ? kLagResolution : kLongestLatency)) {
      shift = by_lag;
    }
    if (live) tolerance = std::min(tolerance, kLiveJitter + spread);
  }
  // A relation that the clocks had before is exact: the calibration's, or that before the last
  // step.
  for (const Nanoseconds skew : {Nanoseconds{0}, skew_before_step_}) {
    const Nanoseconds exact = other.setting().shift + LagSign(sensor) * skew;
    if (std::abs(SecondsBetween(shift, exact)) < tolerance) return exact;
  }
  return shift;
}

bool Timeline::FrameIsTooLate() const {
  const StampStream& imu = StreamOf(Sensor::kImu);
  const StampStream& camera = StreamOf(Sensor::kCamera);
  if (!imu.Newest() || (camera.held() != nullptr && camera.held()->from)) return false;
  const bool adopts_imu_setting = !camera.LastTime() && JoinsLate(Sensor::kCamera);
  const Nanoseconds shift = (adopts_imu_setting ? imu : camera).setting().shift;
  return -LeadOver(Sensor::kCamera, imu.LastTime().value_or(*imu.Newest())) - ToSeconds(shift) >
         kLongestLead;
}

ClockSetting Timeline::ImuSettingAt(Nanoseconds time) const {
  const auto begun = std::find_if(imu_settings_.rbegin(), imu_settings_.rend(),
                                  [time](const PlacedStamp& begin) { return begin.time <= time; });
  return begun != imu_settings_.rend() ? begun->setting : ClockSetting();
}

}  // namespace marvio
