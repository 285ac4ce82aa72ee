#include "marvio/tools/recordings/split_imu.h"

#include <ranges>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

Nanoseconds UsualImuInterval(std::span<const ImuSample> samples) {
  std::vector<Nanoseconds> intervals;
  for (const auto& [a, b] : samples | std::views::pairwise) intervals.push_back(b.stamp - a.stamp);
  return intervals.empty() ? 0 : Median(intervals);
}

// Gives each sample of `fast` the `reading` of `slow` at its stamp.
std::vector<ImuSample> FillInSensor(std::span<const ImuSample> fast,
                                    std::span<const ImuSample> slow,
                                    Eigen::Vector3d ImuSample::* reading) {
  constexpr double kLongestBridge = 3.5;  // usual intervals: two lost samples
  const double longest = kLongestBridge * UsualImuInterval(slow);
  std::vector<ImuSample> joined;
  auto after = slow.begin();
  for (ImuSample sample : fast) {
    while (after != slow.end() && after->stamp < sample.stamp) ++after;
    if (after == slow.end()) break;
    sample.*reading = *after.*reading;
    if (after->stamp > sample.stamp) {
      if (after == slow.begin() || after->stamp - after[-1].stamp > longest) continue;
      const double share_before =
          static_cast<double>(after->stamp - sample.stamp) / (after->stamp - after[-1].stamp);
      sample.*reading += share_before * (after[-1].*reading - *after.*reading);
    }
    joined.push_back(sample);
  }
  return joined;
}

}  // namespace

std::vector<ImuSample> JoinImuSensors(std::span<const ImuSample> gyro,
                                      std::span<const ImuSample> accel) {
  // At about the same rate, the gyroscope keeps its stamps, since its errors cost more.
  const bool accel_is_faster = 1.1 * UsualImuInterval(accel) < UsualImuInterval(gyro);
  return accel_is_faster ? FillInSensor(accel, gyro, &ImuSample::gyro)
                         : FillInSensor(gyro, accel, &ImuSample::accel);
}

}  // namespace marvio
