#include "marvio/tools/simulator/vehicles.h"

#include <algorithm>

#include "marvio/tools/simulator/waves.h"

namespace marvio {
namespace {

constexpr double kQuarterTurn = std::numbers::pi / 2;

// A level curve whose heading is a sine of the distance along it. The Jacobi-Anger expansion gives
// its points in closed form, so a vehicle can follow it at any speed without slipping sideways.
class Route {
 public:
  // The heading swings by `swing` radians to either side, and `radius` is of the tightest bend.
  Route(double swing, double radius, Random& random)
      : swing_(swing),
        wavenumber_(1 / (swing * radius)),
        phase_(random.Uniform(0, 2 * std::numbers::pi)) {
    for (int n = 0; n < std::ssize(bessel_); ++n) bessel_[n] = std::cyl_bessel_j(n, swing);
  }

  [[nodiscard]] RigPose At(const Signal& distance) const {
    const Signal angle = wavenumber_ * distance + phase_;
    RigPose pose;
    pose.x = bessel_[0] * distance;
    for (int n = 1; n < std::ssize(bessel_); ++n) {
      const double amplitude = 2 * bessel_[n] / (n * wavenumber_);
      if (n % 2 == 0) {
        pose.x = pose.x + amplitude * Sin(n * angle);
      } else {
        pose.y = pose.y + amplitude * Sin(n * angle - kQuarterTurn);
      }
    }
    pose.yaw = swing_ * Sin(angle);
    return pose;
  }

  // In 1/m, positive to the left.
  [[nodiscard]] Signal Curvature(const Signal& distance) const {
    return swing_ * wavenumber_ * Sin(wavenumber_ * distance + phase_ + kQuarterTurn);
  }

 private:
  double swing_;
  double wavenumber_;
  double phase_;
  std::array<double, 8> bessel_{};  // the rest are below 1e-5 for a swing of up to a quarter turn
};

// The distance covered by a vehicle that begins at `speed` and strays from it by up to `change`.
auto DrawProgress(double speed, double change, Random& random) {
  std::vector<Wave> waves = DrawWaves({{0.4 * change, 0.4}, {0.1 * change, 1.1}}, random);
  for (Wave& wave : waves) wave.amplitude /= wave.frequency;
  const double mean_speed = speed - SumOfWaves(waves, Signal::Time(0)).rate;
  return [=](const Signal& time) { return mean_speed * time + SumOfWaves(waves, time); };
}

// What uneven ground or gusts add to a pose.
struct Sway {
  [[nodiscard]] RigPose AddedTo(RigPose pose, const Signal& time) const {
    pose.z = pose.z + SumOfWaves(heave, time);
    pose.pitch = pose.pitch + SumOfWaves(pitch, time);
    pose.roll = pose.roll + SumOfWaves(roll, time);
    return pose;
  }

  std::vector<Wave> heave, pitch, roll;
};

Sway DrawSway(const std::vector<Wave>& heave, const std::vector<Wave>& tilt, Random& random) {
  return {DrawWaves(heave, random), DrawWaves(tilt, random), DrawWaves(tilt, random)};
}

// Rests for 2 s, and takes `seconds` to get up to speed.
Motion PullingAway(const Motion& motion, double seconds) {
  return [=](const Signal& time) { return motion(SmoothRamp(time, 2, 2 + seconds)); };
}

}  // namespace

Motion CarMotion(std::uint64_t seed) {
  constexpr double kHeight = 1.6;
  Random random(seed, RandomStream::kMotion);
  const double speed = random.Uniform(5, 25);
  const auto progress = DrawProgress(speed, std::min(0.6 * speed, 5.0), random);
  const double cornering = random.Uniform(0.5, 2.5);  // m/s^2
  const Route route(random.Uniform(0.3, 1.0), speed * speed / cornering, random);
  const Sway sway = DrawSway({{0.02, 1.3}, {0.004, 7.5}}, {{0.008, 0.9}, {0.003, 6.5}}, random);
  Motion driving = [=](const Signal& time) {
    RigPose pose = route.At(progress(time));
    pose.z = kHeight;
    return sway.AddedTo(pose, time);
  };
  if (random.Chance(0.3)) return PullingAway(driving, speed / 1.5);
  return driving;
}

Motion GroundRobotMotion(std::uint64_t seed) {
  constexpr double kHeight = 0.4;
  Random random(seed, RandomStream::kMotion);
  const double speed = random.Uniform(0.13, 0.56);
  const auto progress = DrawProgress(speed, 0.23 * speed, random);
  const double radius = random.Uniform(0.8, 3);
  const Route route(random.Uniform(0.4, 1.4), radius, random);
  const Sway sway = DrawSway({{0.0005, 9}}, {{0.003, 1.1}, {0.001, 8}}, random);
  const Motion rolling = [=](const Signal& time) {
    RigPose pose = route.At(progress(time));
    pose.z = kHeight;
    return sway.AddedTo(pose, time);
  };
  return PullingAway(rolling, 1.5);
}

Motion SurveyMotion(std::uint64_t seed) {
  constexpr double kBankPerAcceleration = 1 / 9.81;
  Random random(seed, RandomStream::kMotion);
  const double height = random.Uniform(20, 80);
  const double speed = random.Uniform(3, 12);
  const auto progress = DrawProgress(speed, 0.2 * speed, random);
  const double cornering = random.Uniform(0.7, 2.5);  // m/s^2
  // A quarter turn to either side makes lanes, as a survey flies them.
  const Route route(kQuarterTurn, speed * speed / cornering, random);
  const Sway sway = DrawSway({{0.4, 0.5}, {0.04, 2.1}}, {{0.03, 0.8}, {0.01, 3.3}}, random);
  return [=](const Signal& time) {
    const Signal distance = progress(time);
    RigPose pose = route.At(distance);
    pose.z = height;
    pose.roll = -kBankPerAcceleration * speed * speed * route.Curvature(distance);
    return sway.AddedTo(pose, time);
  };
}

}  // namespace marvio
