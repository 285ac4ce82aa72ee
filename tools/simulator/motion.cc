#include "marvio/tools/simulator/motion.h"

#include <numbers>
#include <stdexcept>
#include <vector>

#include "marvio/tools/simulator/vehicles.h"
#include "marvio/tools/simulator/waves.h"

namespace marvio {
namespace {

constexpr double kSmoothStepPeakRate = 1.875;  // over its mean

// A circle keeps the speed up; faster and smaller waves supply acceleration and rotation.
Motion Flight(std::uint64_t seed) {
  Random random(seed, RandomStream::kMotion);
  const std::vector<Wave> horizontal = {{2.0, 0.45}, {0.8, 0.19}, {0.17, 1.5}, {0.035, 3.6}};
  const std::vector<Wave> tilt = {{0.12, 0.6}, {0.06, 1.9}, {0.015, 5.0}};
  const auto x = DrawWaves(horizontal, random);
  auto y = DrawWaves(horizontal, random);
  y[0] = x[0];
  y[0].phase += std::numbers::pi / 2;
  const auto z = DrawWaves({{0.5, 0.45}, {0.12, 1.7}, {0.03, 3.9}}, random);
  const auto yaw = DrawWaves({{2.0, 0.1}, {0.6, 0.45}, {0.12, 1.6}, {0.02, 4.5}}, random);
  const auto pitch = DrawWaves(tilt, random);
  const auto roll = DrawWaves(tilt, random);
  return [=](const Signal& time) -> RigPose {
    return {SumOfWaves(x, time),   SumOfWaves(y, time),     SumOfWaves(z, time),
            SumOfWaves(yaw, time), SumOfWaves(pitch, time), SumOfWaves(roll, time)};
  };
}

Motion Crossfade(const Motion& first, const Motion& second, double begin, double end) {
  return [=](const Signal& time) -> RigPose {
    const RigPose a = first(time);
    const RigPose b = second(time);
    const auto mix = [share = SmoothStep(time, begin, end)](const Signal& from, const Signal& to) {
      return from + share * (to - from);
    };
    return {mix(a.x, b.x),     mix(a.y, b.y),         mix(a.z, b.z),
            mix(a.yaw, b.yaw), mix(a.pitch, b.pitch), mix(a.roll, b.roll)};
  };
}

// Heads outward, so that it comes from across the room, and meets the flight in mid-crossfade.
Motion ConstantVelocityThen(const Motion& flight) {
  const RigPose meeting = flight(7.5);
  const double growth = 0.5 / std::hypot(meeting.x.value, meeting.y.value);
  const Motion line = [=](const Signal& time) {
    RigPose pose = meeting;
    const Signal reach = 1 + growth * (time - 7.5);
    pose.x = reach * meeting.x;
    pose.y = reach * meeting.y;
    return pose;
  };
  return Crossfade(line, flight, 6, 9);
}

Motion PureRotationThen(const Motion& flight) {
  const Motion turning = [flight, place = flight(7.5)](const Signal& time) -> RigPose {
    const RigPose pose = flight(time);
    return {place.x, place.y, place.z, pose.yaw, pose.pitch, pose.roll};
  };
  return Crossfade(turning, flight, 6, 9);
}

Motion StraightAfter(const Motion& flight) {
  const Motion line = [flight, attitude = flight(6.5)](const Signal& time) {
    RigPose pose = attitude;
    pose.x = flight(time).x;
    return pose;
  };
  return Crossfade(flight, line, 5, 8);
}

Motion WithSharpTurns(const Motion& flight) {
  return [flight](const Signal& time) {
    RigPose pose = flight(time);
    const double turn = std::max(1.0, std::floor(time.value / 10));
    const Signal turns_made = turn - 1 + SmoothStep(time, 10 * turn, 10 * turn + 1.2);
    pose.yaw = pose.yaw + 2 * std::numbers::pi / 3 * turns_made;
    return pose;
  };
}

}  // namespace

Platform PlatformOf(MotionKind kind) {
  switch (kind) {
    case MotionKind::kCar:
      return Platform::kCar;
    case MotionKind::kGroundRobot:
      return Platform::kGroundRobot;
    case MotionKind::kSurvey:
      return Platform::kSurveyDrone;
    default:
      return Platform::kHandheld;
  }
}

Motion MakeMotion(MotionKind kind, std::uint64_t seed) {
  Motion flight = Flight(seed);
  switch (kind) {
    case MotionKind::kFlight:
      return flight;
    case MotionKind::kFromRest:
      return [flight](const Signal& time) { return flight(SmoothRamp(time, 3, 5)); };
    case MotionKind::kLongRest:
      return [flight](const Signal& time) {
        return flight(time - SmoothRamp(time, 10, 12) + SmoothRamp(time, 72, 74));
      };
    case MotionKind::kConstantVelocity:
      return ConstantVelocityThen(flight);
    case MotionKind::kPureRotation:
      return PureRotationThen(flight);
    case MotionKind::kStraight:
      return StraightAfter(flight);
    case MotionKind::kSharpTurns:
      return WithSharpTurns(flight);
    case MotionKind::kCar:
      return CarMotion(seed);
    case MotionKind::kGroundRobot:
      return GroundRobotMotion(seed);
    case MotionKind::kSurvey:
      return SurveyMotion(seed);
  }
  throw std::invalid_argument("unknown kind of motion");
}

Motion WithSwing(const Motion& motion, TimeSpan span, double rate) {
  const double length = span.end - span.begin;
  const double angle = rate * length / kSmoothStepPeakRate;
  return [=](const Signal& time) {
    RigPose pose = motion(time);
    pose.yaw = pose.yaw + angle * (SmoothStep(time, span.begin, span.end) -
                                   SmoothStep(time, span.end, span.end + 5 * length));
    return pose;
  };
}

Motion WithBump(const Motion& motion, TimeSpan span, double acceleration) {
  const double length = span.end - span.begin;
  const double speed = acceleration * length / kSmoothStepPeakRate;
  const double top = span.end + 4 * length;
  return [=](const Signal& time) {
    RigPose pose = motion(time);
    const Signal rise = SmoothRamp(time, span.begin, span.end) - SmoothRamp(time, span.end, top);
    pose.z = pose.z + speed * rise * (1 - SmoothStep(time, top, top + 10 * length));
    return pose;
  };
}

}  // namespace marvio
