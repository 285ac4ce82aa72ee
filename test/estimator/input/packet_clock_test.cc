#include "marvio/estimator/input/packet_clock.h"

#include <algorithm>

#include "marvio/estimator/input/input_queue.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/simulator/random.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

// A driver that stamps samples on arrival. Each sample's gyroscope reads its true time.
struct Link {
  double rate = 200;  // Hz
  int size = 10;
  int size_spread = 0;
  double handover = 5e-5;  // s for each sample
  double jitter = 0;       // the mean of an exponential delay, in s
  std::vector<TimeSpan> losses{};
  TimeSpan stall{};  // what is due in this time comes at its end

  [[nodiscard]] std::vector<ImuSample> Deliver(int seed) const {
    Random random(seed, RandomStream::kSensorErrors);
    std::vector<ImuSample> samples;
    const double period = (1 + random.Uniform(-0.01, 0.01)) / rate;
    double now = 0;
    for (int first = 0, count = 0; first * period < 20; first += count) {
      count = size + static_cast<int>(random() % (size_spread + 1));
      const double due = (first + count - 1) * period;
      if (std::ranges::any_of(losses, [&](TimeSpan span) { return span.Contains(due); })) continue;
      now = std::max(now, (stall.Contains(due) ? stall.end : due) -
                              jitter * std::log(random.Uniform(0.01, 1)));
      for (int i = first; i < first + count; ++i, now += handover) {
        samples.push_back({kSimulationStart + ToNanoseconds(now), {i * period, 0, 0}});
      }
    }
    return samples;
  }
};

std::vector<ImuSample> Queued(const std::vector<ImuSample>& samples) {
  InputQueue queue(0);
  for (const ImuSample& sample : samples) queue.AddImu(sample);
  return queue.imu().SamplesThrough(queue.imu().last_stamp());
}

// From 3 s on no sample is dropped, and all but this `share` are that near to one steady delay.
void ExpectEvenStamps(const Link& link, double tolerance, double share = 0) {
  for (int seed = 0; seed < 3; ++seed) {
    const auto is_settled = [](const ImuSample& each) { return std::abs(each.gyro.x() - 11) < 8; };
    const std::vector<ImuSample> delivered = link.Deliver(seed);
    std::vector<double> errors;
    for (const ImuSample& sample : Queued(delivered)) {
      if (is_settled(sample)) errors.push_back(SecondsOf(sample.stamp) - sample.gyro.x());
    }
    ASSERT_EQ(std::ssize(errors), std::ranges::count_if(delivered, is_settled)) << seed;
    const double delay = Median(errors);
    EXPECT_NEAR(delay, link.jitter, link.jitter + tolerance) << seed;
    for (double& error : errors) error = std::abs(error - delay);
    ASSERT_LT(Quantile(errors, 1 - share), tolerance) << seed;
  }
}

TEST(PacketClock, RestoresPacketsOfAnySizeAndRate) {
  for (const int size : {2, 3, 10, 25}) {
    for (const double rate : {200, 1000}) {
      for (const double handover : {0.0, 5e-5}) {
        SCOPED_TRACE(testing::Message() << size << " at " << rate << " Hz, " << handover);
        ExpectEvenStamps({.rate = rate, .size = size, .handover = handover}, 1e-3);
      }
    }
  }
  ExpectEvenStamps({.size = 4, .size_spread = 8}, 1e-3);
}

TEST(PacketClock, AveragesOutTheJitterOfArrival) {
  ExpectEvenStamps({.jitter = 0.003}, 0.003);
  ExpectEvenStamps({.size = 4, .handover = 0, .jitter = 0.003}, 0.003, 0.02);
  ExpectEvenStamps({.size = 8, .size_spread = 4, .jitter = 0.002}, 0.003, 0.02);
  ExpectEvenStamps({.size = 2, .jitter = 0.002}, 0.003, 0.02);
}

TEST(PacketClock, TellsLostPacketsFromLateOnes) {
  const std::vector<TimeSpan> losses = {{5, 5.05}, {5.1, 5.2}, {8, 8.3}, {10, 12}};
  ExpectEvenStamps({.losses = losses, .stall = {15, 15.4}}, 2e-4);
  ExpectEvenStamps({.handover = 0, .jitter = 0.002, .losses = losses, .stall = {15, 15.15}}, 0.004,
                   0.02);
}

TEST(PacketClock, HoldsNoPacketThatIsOnTime) {
  InputQueue queue(0);
  for (int count = 0; const ImuSample& sample : Link().Deliver(1)) {
    queue.AddImu(sample);
    ++count;
    if (count % 10 != 0 || count < 200) continue;
    ASSERT_NEAR(SecondsOf(queue.imu().last_stamp()), sample.gyro.x(), 1e-3);
  }
}

TEST(PacketClock, LeavesAStreamWithJitterAndGapsAsItIs) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed, RandomStream::kSensorErrors);
    const double period = 1 / std::array{50.0, 200.0, 1000.0, 8000.0}[seed % 4];
    InputQueue queue(0);
    PacketDetector detector;
    for (int i = 0; i < 3000; i += random.Chance(0.02) ? 5 : 1) {
      const Nanoseconds stamp = ToNanoseconds((i + random.Uniform(0, 0.7)) * period);
      const ImuSample sample{stamp, random.Normal<3>()};
      ASSERT_EQ(queue.AddImu(sample), InputStatus::kAccepted);
      // The timeline holds the first stamps until they have shown that they are no strays.
      ASSERT_TRUE(i * period < 0.2 || queue.imu().last_stamp() == stamp) << seed;
      ASSERT_TRUE(detector.Add(sample) && !detector.rhythm()) << seed;
    }
  }
}

TEST(PacketClock, RestampsARecordingFromItsFirstSample) {
  std::vector<ImuSample> samples = Link{.handover = 0}.Deliver(1);
  const std::size_t count = samples.size();
  EXPECT_EQ(RestampPackets(samples).value().size, 10);
  ASSERT_EQ(samples.size(), count);
  for (const ImuSample& sample : samples) {
    ASSERT_NEAR(SecondsOf(sample.stamp), sample.gyro.x(), 1e-4);
  }
}

TEST(PacketClock, CostsTheOdometryLittle) {
  TrialSetup setup(2, 8);
  const double even = Trial(setup).Ate();
  Random random(1, RandomStream::kSensorErrors);
  setup.filter = [&](SimulatedFrame& frame) {
    const Nanoseconds arrival = frame.imu.back().stamp + ToNanoseconds(random.Uniform(0, 0.002));
    for (ImuSample& sample : frame.imu) sample.stamp = arrival;
    return true;
  };
  const Trial trial(setup);
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_LT(trial.Ate(), even + 0.02);
}

}  // namespace
}  // namespace marvio
