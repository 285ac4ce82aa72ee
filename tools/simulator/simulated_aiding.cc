#include "marvio/tools/simulator/simulated_aiding.h"

#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

constexpr double kOutlierDistance = 20;  // m

std::vector<Nanoseconds> TicksWithin(double rate, Nanoseconds begin, Nanoseconds end) {
  std::vector<Nanoseconds> ticks;
  if (rate == 0) return ticks;
  const Nanoseconds period = ToNanoseconds(1 / rate);
  const Nanoseconds first = kSimulationStart + period * 37 / 100;
  const Nanoseconds next = begin < first ? first : begin + period - (begin - first) % period;
  for (Nanoseconds tick = next; tick <= end; tick += period) ticks.push_back(tick);
  return ticks;
}

}  // namespace

std::vector<PositionFix> DrawFixes(const SimulationOptions& options, Nanoseconds begin,
                                   Nanoseconds end, SimulatedImu& imu) {
  const SimulatedGnss& gnss = options.gnss;
  std::vector<PositionFix> fixes;
  for (const Nanoseconds stamp : TicksWithin(gnss.rate, begin, end)) {
    if (gnss.outage.Contains(SimulatedSeconds(stamp))) continue;
    Random random(options.seed, RandomStream::kFixes, stamp);
    const NavState state = imu.StateAt(stamp);
    Eigen::Vector3d error = gnss.noise * random.Normal<3>();
    if (random.Chance(gnss.outliers)) error += kOutlierDistance * random.Normal<3>().normalized();
    fixes.push_back({stamp, state.position + state.world_from_imu * gnss.antenna + error,
                     gnss.noise * gnss.noise * Eigen::Matrix3d::Identity()});
  }
  return fixes;
}

std::vector<WheelSpeed> DrawSpeeds(const SimulationOptions& options, Nanoseconds begin,
                                   Nanoseconds end, SimulatedImu& imu) {
  const SimulatedWheels& wheels = options.wheels;
  std::vector<WheelSpeed> speeds;
  for (const Nanoseconds stamp : TicksWithin(wheels.rate, begin, end)) {
    const NavState state = imu.StateAt(stamp);
    const double spin = wheels.slip.Contains(SimulatedSeconds(stamp)) ? 1.5 : 1;
    const double noise = Random(options.seed, RandomStream::kWheels, stamp).Normal<1>().value();
    speeds.push_back(
        {stamp, spin * state.velocity.dot(state.world_from_imu * imu.forward()) / wheels.scale +
                    wheels.noise * std::sqrt(wheels.rate) * noise});
  }
  return speeds;
}

}  // namespace marvio
