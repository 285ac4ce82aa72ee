#pragma once

#include <vector>

#include "marvio/tools/recordings/sequence.h"

// What a sequence's tables show before any image is read. The checks throw InputError with the
// likely cause.

namespace marvio {

struct StreamTiming {
  int count = 0;
  Nanoseconds first = 0;
  Nanoseconds last = 0;
  double rate = 0;         // Hz, leaving out the gaps
  int gaps = 0;            // intervals with room for at least one more sample
  double longest_gap = 0;  // s
};

// `stamps` strictly increase.
StreamTiming MeasureStamps(const std::vector<Nanoseconds>& stamps);

template <class Row>
StreamTiming MeasureStream(const std::vector<Row>& rows) {
  std::vector<Nanoseconds> stamps;
  stamps.reserve(rows.size());
  for (const Row& row : rows) stamps.push_back(row.stamp);
  return MeasureStamps(stamps);
}

// The seconds that both streams cover; negative if they are apart.
double Overlap(const StreamTiming& a, const StreamTiming& b);

// Refuses stamps in another unit than nanoseconds, and an IMU on another clock than the images.
void CheckStamps(const Sequence& sequence);

struct ImuMagnitudes {
  double median_accel = 0;
  double median_gyro = 0;
  double peak_gyro = 0;  // the 99th percentile
};

ImuMagnitudes MeasureImu(const std::vector<ImuSample>& imu);

// Refuses swapped columns, acceleration in g or without gravity, and rates that can only be in
// degrees. Slow turns in degrees take the images to show.
void CheckImuUnits(const Sequence& sequence, double gravity);

}  // namespace marvio
