#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "marvio/tools/simulator/signal.h"

namespace marvio {

// Where the IMU is, and how the rig is turned: by yaw about z, then pitch about y, then roll about
// x. With all angles zero, the first camera looks along the world's x axis and is upright; only a
// survey drone's looks down.
struct RigPose {
  Signal x, y, z;
  Signal yaw, pitch, roll;
};

// In seconds since the first frame.
struct TimeSpan {
  double begin = 0;
  double end = 0;

  [[nodiscard]] bool Contains(double seconds) const { return begin <= seconds && seconds < end; }
};

// The pose at any number of seconds since the first frame. To stay clear of the room, a motion
// keeps within 3.5 m of the origin horizontally and 1 m vertically.
using Motion = std::function<RigPose(const Signal& time)>;

// All are endless, and differ from seed to seed.
enum class MotionKind : std::uint8_t {
  kFlight,            // 0.5 to 1.5 m/s, accelerating and turning about all axes
  kFromRest,          // at rest for 3 s, then flight
  kLongRest,          // flight, at rest from 12 s to 72 s, flight
  kConstantVelocity,  // 0.5 m/s without turning for 6 s, then flight
  kPureRotation,      // turning about the IMU for 6 s, then flight
  kStraight,          // flight for 5 s; from 8 s on, to and fro on one line without turning
  kSharpTurns,        // flight, with a turn of 120 degrees in 1.2 s at 10 s, 20 s, ...
  kCar,               // from rest or at 5 to 25 m/s, along a winding road at a changing speed
  kGroundRobot,       // at rest for 2 s, then 0.1 to 0.7 m/s along a winding aisle
  kSurvey,            // about 3 to 12 m/s in lanes, looking down from 20 to 80 m
};
inline constexpr std::array kMotionNames = {
    "flight",   "from_rest",   "long_rest", "constant_velocity", "pure_rotation",
    "straight", "sharp_turns", "car",       "ground_robot",      "survey"};
// The kinds that keep to the room come first.
inline constexpr int kRoomMotionCount = static_cast<int>(MotionKind::kCar);

// What carries the rig. It decides the scene: all handheld motions share the room.
enum class Platform : std::uint8_t { kHandheld, kCar, kGroundRobot, kSurveyDrone };
inline constexpr std::array kPlatformNames = {"handheld", "car", "ground_robot", "survey_drone"};

Platform PlatformOf(MotionKind kind);

Motion MakeMotion(MotionKind kind, std::uint64_t seed);

// Adds a turn about the vertical over `span`, which peaks at `rate` rad/s and is undone more
// slowly.
Motion WithSwing(const Motion& motion, TimeSpan span, double rate);

// Adds a push upward over `span`, which peaks at `acceleration` m/s^2. The rig then settles back.
Motion WithBump(const Motion& motion, TimeSpan span, double acceleration);

}  // namespace marvio
