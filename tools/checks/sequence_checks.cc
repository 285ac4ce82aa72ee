#include "marvio/tools/checks/sequence_checks.h"

#include <algorithm>
#include <cmath>

#include "marvio/config/input_error.h"
#include "marvio/estimator/input/input_checks.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

void CheckRate(const StreamTiming& stream, double min_rate, double max_rate,
               const std::string& file) {
  if (stream.count < 2) throw InputError("{}: one row is no sequence", file);
  if (stream.rate >= min_rate && stream.rate <= max_rate) return;
  const char* cause = "a unit other than nanoseconds?";
  if (stream.rate > max_rate) cause = "microseconds? Their unit must be nanoseconds";
  if (stream.rate > 1e3 * max_rate) cause = "milliseconds? Their unit must be nanoseconds";
  throw InputError("{}: the stamps give {:.4g} Hz, outside {} to {} Hz; are they in {}", file,
                   stream.rate, min_rate, max_rate, cause);
}

}  // namespace

StreamTiming MeasureStamps(const std::vector<Nanoseconds>& stamps) {
  if (stamps.empty()) return {};
  StreamTiming timing{static_cast<int>(stamps.size()), stamps.front(), stamps.back()};
  if (stamps.size() == 1) return timing;
  std::vector<Nanoseconds> intervals(stamps.size() - 1);
  for (std::size_t i = 0; i < intervals.size(); ++i) intervals[i] = stamps[i + 1] - stamps[i];
  // Not the median, because some drivers stamp their samples in bursts.
  const double usual = ToSeconds(Quantile(intervals, 0.8));
  double covered = 0;
  for (const Nanoseconds interval : intervals) {
    if (ToSeconds(interval) < 1.8 * usual) {
      covered += ToSeconds(interval);
    } else {
      ++timing.gaps;
      timing.longest_gap = std::max(timing.longest_gap, ToSeconds(interval));
    }
  }
  timing.rate = (timing.count - 1 - timing.gaps) / covered;
  return timing;
}

double Overlap(const StreamTiming& a, const StreamTiming& b) {
  return ToSeconds(std::min(a.last, b.last) - std::max(a.first, b.first));
}

void CheckStamps(const Sequence& sequence) {
  const StreamTiming imu = MeasureStream(sequence.imu);
  const StreamTiming images = MeasureStream(sequence.frames);
  CheckRate(imu, 20, 20000, sequence.imu_source);
  CheckRate(images, 0.5, 500, sequence.frame_source);
  if (Overlap(imu, images) <= 0) {
    throw InputError(
        "{}: the IMU ({:.3f} to {:.3f} s) and the images ({:.3f} to {:.3f} s) do not overlap in "
        "time; their stamps are on different clocks",
        sequence.imu_source, ToSeconds(imu.first), ToSeconds(imu.last), ToSeconds(images.first),
        ToSeconds(images.last));
  }
}

ImuMagnitudes MeasureImu(const std::vector<ImuSample>& imu) {
  std::vector<double> accel;
  std::vector<double> gyro;
  for (std::size_t i = 0; i < imu.size(); i += 1 + imu.size() / 2000) {
    accel.push_back(imu[i].accel.norm());
    gyro.push_back(imu[i].gyro.norm());
  }
  return {Median(accel), Median(gyro), Quantile(gyro, 0.99)};
}

void CheckImuUnits(const Sequence& sequence, double gravity) {
  const ImuMagnitudes imu = MeasureImu(sequence.imu);
  const std::string& file = sequence.imu_source;
  if (!IsUsualAccel(imu.median_accel, gravity)) {
    const char* cause = "the unit must be m/s^2, with gravity left in";
    if (std::abs(imu.median_gyro - gravity) < 0.1 * gravity) {
      cause = "accelerometer and gyroscope columns seem swapped; the gyroscope's come first";
    } else if (std::abs(imu.median_accel - 1) < 0.15) {
      cause = "the acceleration seems to be in g; its unit must be m/s^2";
    }
    throw InputError("{}: the accelerometer typically reads {:.3g}, not about {}: {}", file,
                     imu.median_accel, gravity, cause);
  }
  constexpr double kGyroFullScale = 35;  // rad/s: 2000 degrees a second
  if (imu.peak_gyro > kGyroFullScale) {
    throw InputError(
        "{}: the gyroscope reads up to {:.3g}: the rates seem to be in degrees a second; their "
        "unit must be rad/s",
        file, imu.peak_gyro);
  }
}

}  // namespace marvio
