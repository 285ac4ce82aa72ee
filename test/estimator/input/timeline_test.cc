#include "marvio/estimator/input/timeline.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <random>

namespace marvio {
namespace {

constexpr Nanoseconds kEpoch = 1'700'000'000'000'000'000;
constexpr std::array kSensors = {Sensor::kImu, Sensor::kCamera};
constexpr std::array kStepSizes = {0.3, 2.0, 45.0, 3600.0, 1.6e9};

enum class Order : std::uint8_t { kLive, kImuLate, kImuFirst, kFramesFirst, kChunks, kRandom };
constexpr std::array kLiveOrders = {Order::kLive, Order::kImuLate};
constexpr std::array kAllOrders = {Order::kLive,        Order::kImuLate, Order::kImuFirst,
                                   Order::kFramesFirst, Order::kChunks,  Order::kRandom};

struct Reading {
  Sensor sensor;
  double seconds;  // true time
  Nanoseconds stamp;
  std::optional<PlacedStamp> placed{};

  // How far its time is off the true one.
  [[nodiscard]] double Offset() const { return ToSeconds(placed->time - kEpoch) - seconds; }
};

// Twelve seconds of a 200 Hz IMU and a 20 Hz camera, which a test spoils and then plays.
struct Streams {
  Streams() {
    for (int i = 0; i < 2400; ++i) {
      readings.push_back({Sensor::kImu, i * 0.005, kEpoch + i * 5'000'000LL});
      if (i % 10 == 0) readings.push_back({Sensor::kCamera, i * 0.005, readings.back().stamp});
    }
  }

  void Step(Sensor sensor, double at, double size) {
    for (Reading& reading : readings) {
      if (reading.sensor == sensor && reading.seconds >= at) reading.stamp += ToNanoseconds(size);
    }
  }

  void Lose(Sensor sensor, double begin, double end) {
    std::erase_if(readings, [&](const Reading& reading) {
      return reading.sensor == sensor && reading.seconds >= begin && reading.seconds < end;
    });
  }

  Reading& At(Sensor sensor, double seconds) {
    return *std::ranges::find_if(readings, [&](const Reading& reading) {
      return reading.sensor == sensor && reading.seconds >= seconds;
    });
  }

  void Sort(Order order) {
    std::mt19937 random(1);
    std::array<double, 2> last{};
    std::vector<std::pair<double, Reading>> arrivals;
    for (const Reading& reading : readings) {
      const bool frame = reading.sensor == Sensor::kCamera;
      const double t = reading.seconds;
      const double chance = std::uniform_real_distribution()(random);
      const std::array times = {t + (frame ? 0.03 + 0.004 * chance : 0),
                                t + (frame ? 0 : 0.3),
                                t + (frame ? 1e6 : 0),
                                t + (frame ? 0 : 1e6),
                                std::floor(t) + (frame ? 0.5 : 0),
                                t + (frame ? 2 * chance - 1 : 0)};
      last[frame] = std::max(last[frame], times[static_cast<int>(order)]);
      arrivals.emplace_back(last[frame], reading);
    }
    std::ranges::stable_sort(arrivals, {}, [](const auto& arrival) { return arrival.first; });
    for (std::size_t i = 0; i < readings.size(); ++i) readings[i] = arrivals[i].second;
  }

  void Play(Order order) {
    Sort(order);
    Timeline timeline(0);
    std::array<std::deque<Reading*>, 2> held;
    for (Reading& reading : readings) {
      std::deque<Reading*>& own = held[static_cast<int>(reading.sensor)];
      const Admission admission = timeline.Add(reading.sensor, reading.stamp, reading.seconds);
      own.resize(own.size() - admission.strays);
      if (admission.taken) own.push_back(&reading);
      for (const Sensor sensor : kSensors) {
        std::deque<Reading*>& queue = held[static_cast<int>(sensor)];
        for (; const auto placed = timeline.Next(sensor); queue.pop_front()) {
          queue.front()->placed = placed;
        }
      }
    }
  }

  // All but `lost` readings have their true times.
  void ExpectUnchanged(int lost = 0) const {
    for (const Reading& reading : readings) {
      if (reading.placed) {
        ASSERT_NEAR(reading.Offset(), 0, 1e-9) << reading.seconds;
        ASSERT_EQ(reading.placed->setting.number, 0);
      }
    }
    EXPECT_LE(std::ranges::count_if(readings, [](const Reading& each) { return !each.placed; }),
              lost);
  }

  // From then on nothing is lost, and both streams are off the true time by the same amount.
  void ExpectAlignedFrom(double seconds, double tolerance) const {
    std::optional<double> offset;
    for (const Reading& reading : readings) {
      if (reading.seconds < seconds) continue;
      ASSERT_TRUE(reading.placed) << reading.seconds;
      if (!offset) offset = reading.Offset();
      ASSERT_NEAR(reading.Offset(), *offset, tolerance) << reading.seconds;
    }
    for (const Sensor sensor : kSensors) ExpectRising(sensor, seconds);
  }

  void ExpectRising(Sensor sensor, double from) const {
    Nanoseconds last = std::numeric_limits<Nanoseconds>::min();
    for (const Reading& reading : readings) {
      if (reading.sensor != sensor || !reading.placed || reading.seconds < from) continue;
      ASSERT_GT(reading.placed->time, std::exchange(last, reading.placed->time));
    }
  }

  std::vector<Reading> readings;
};

template <class Orders>
void ForEachOrderAndSensor(const Orders& orders, const std::function<void(Order, Sensor)>& test) {
  for (const Order order : orders) {
    for (const Sensor sensor : kSensors) {
      SCOPED_TRACE(testing::Message() << "order " << static_cast<int>(order) << ", sensor "
                                      << static_cast<int>(sensor));
      test(order, sensor);
    }
  }
}

void ForEachStepSize(const std::function<void(double)>& test) {
  for (const double size : kStepSizes) {
    for (const double sign : {1, -1}) {
      SCOPED_TRACE(sign * size);
      test(sign * size);
    }
  }
}

TEST(Timeline, TakesGapsAsGapsInAnyOrder) {
  ForEachOrderAndSensor(kAllOrders, [](Order order, Sensor sensor) {
    for (const double length : {0.1, 0.25, 1.0, 4.0}) {
      SCOPED_TRACE(length);
      Streams streams;
      streams.Lose(sensor, 3, 3 + length);
      streams.Lose(sensor, 3.06 + length, 3.6 + length);
      for (const Sensor each : kSensors) streams.Lose(each, 9, 9.7);
      streams.Play(order);
      streams.ExpectUnchanged();
    }
  });
}

TEST(Timeline, DropsAStrayAndNothingElse) {
  ForEachOrderAndSensor(kAllOrders, [](Order order, Sensor sensor) {
    ForEachStepSize([&](double size) {
      Streams streams;
      streams.At(sensor, 4).stamp += ToNanoseconds(size);
      streams.Step(sensor, 7, size);  // a whole packet
      streams.Step(sensor, 7.06, -size);
      streams.Play(order);
      streams.ExpectUnchanged(sensor == Sensor::kImu ? 14 : 3);
    });
  });
}

TEST(Timeline, DropsAStrayOfAnyValueAlsoAsTheFirstStamp) {
  using Limits = std::numeric_limits<Nanoseconds>;
  ForEachOrderAndSensor(kAllOrders, [](Order order, Sensor sensor) {
    for (const Nanoseconds stamp :
         {Limits::min(), Nanoseconds{0}, kEpoch + ToNanoseconds(3600), Limits::max()}) {
      for (const double seconds : {0, 5}) {
        Streams streams;
        streams.At(sensor, seconds).stamp = stamp;
        streams.Play(order);
        streams.ExpectUnchanged(1);
      }
    }
  });
}

TEST(Timeline, RefusesInputThatIsSentAgain) {
  ForEachOrderAndSensor(kAllOrders, [](Order order, Sensor sensor) {
    Streams streams;
    std::vector<Reading> again;
    std::ranges::copy_if(streams.readings, std::back_inserter(again), [&](const Reading& each) {
      return each.sensor == sensor && each.seconds > 3 && each.seconds < 5;
    });
    const auto place = &streams.At(sensor, 5) - streams.readings.data();
    streams.readings.insert(streams.readings.begin() + place, again.begin(), again.end());
    streams.Play(order);
    streams.ExpectUnchanged(static_cast<int>(again.size()));
  });
}

TEST(Timeline, KeepsTheStreamsExactlyAlignedWhenBothClocksStep) {
  ForEachOrderAndSensor(kAllOrders, [](Order order, Sensor first) {
    ForEachStepSize([&](double size) {
      Streams streams;
      for (const Sensor sensor : kSensors) streams.Step(sensor, sensor == first ? 4 : 4.02, size);
      streams.Lose(Sensor::kCamera, 3.99, 4.01);  // so that the rhythm misleads
      streams.Play(order);
      streams.ExpectAlignedFrom(4.2, 1e-5);
    });
  });
}

TEST(Timeline, ClosesAStepOfOneClockAndAnotherThatTakesItBack) {
  ForEachOrderAndSensor(kLiveOrders, [](Order order, Sensor sensor) {
    ForEachStepSize([&](double size) {
      Streams streams;
      streams.Step(sensor, 3, size);
      streams.Step(sensor, 8, -size);
      streams.Play(order);
      EXPECT_NEAR(streams.At(sensor, 3.2).Offset(), 0, 1e-5);
      EXPECT_EQ(streams.At(sensor, 3.2).placed.value().setting.number, 1);
      streams.ExpectAlignedFrom(8.2, 1e-8);
      streams.ExpectRising(sensor, 0);
    });
  });
}

TEST(Timeline, AlignsADriverThatStartsAnewByItsLag) {
  ForEachOrderAndSensor(kLiveOrders, [](Order order, Sensor sensor) {
    for (const double size : {-1.6e9, -20.0, 20.0, 3600.0}) {
      SCOPED_TRACE(size);
      Streams streams;
      streams.Lose(sensor, 3, 5);
      streams.Step(sensor, 5, size);
      streams.Play(order);
      streams.ExpectAlignedFrom(5.2, 0.006);
    }
  });
}

TEST(Timeline, LetsAStreamBeginAfterTheClockWasSet) {
  ForEachOrderAndSensor(kLiveOrders, [](Order order, Sensor late) {
    for (const double begin : {4.3, 7.0}) {
      ForEachStepSize([&](double size) {
        // A stream that begins near the other's first stamp is taken to be fed after it.
        if (std::abs(size) < 10) return;
        Streams streams;
        streams.Lose(late, 0, begin);
        for (const Sensor sensor : kSensors) streams.Step(sensor, 4, size);
        streams.Play(order);
        streams.ExpectAlignedFrom(begin, 1e-5);
      });
    }
  });
}

TEST(Timeline, BelievesAClockThatIsSetRight) {
  ForEachOrderAndSensor(kLiveOrders, [](Order order, Sensor sensor) {
    for (const double error : {-1.6e9, -30.0, 30.0, 3600.0}) {
      SCOPED_TRACE(error);
      Streams streams;
      streams.Step(sensor, 0, error);
      streams.Step(sensor, 4, -error);
      streams.Play(order);
      streams.ExpectAlignedFrom(4.2, 1e-8);
    }
  });
}

TEST(Timeline, TakesAnHoursSilenceOfOneSensorAsAGap) {
  for (const Sensor silent : kSensors) {
    Streams streams;
    streams.readings.clear();
    for (int i = 0; i < 37000; ++i) {
      for (const Sensor sensor : kSensors) {
        streams.readings.push_back({sensor, i * 0.1, kEpoch + i * 100'000'000LL});
      }
    }
    streams.Lose(silent, 50, 3650);
    streams.Play(Order::kLive);
    streams.ExpectUnchanged();
  }
}

TEST(Timeline, HoldsNothingBackFromASlowCameraOrALiveOneAfterAGap) {
  for (const int interval : {10, 100}) {
    Timeline timeline(0);
    int waiting = 0;
    for (int i = 0; i < 2400; ++i) {
      const Nanoseconds stamp = kEpoch + i * 5'000'000LL;
      timeline.Add(Sensor::kImu, stamp, i);
      if (i % interval != 0 || (i > 1000 && i < 1400)) continue;
      timeline.Add(Sensor::kCamera, stamp, i);
      for (++waiting; timeline.Next(Sensor::kCamera);) --waiting;
      ASSERT_EQ(waiting, 0) << i;
    }
  }
}

}  // namespace
}  // namespace marvio
