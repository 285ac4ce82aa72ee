#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "marvio/tools/simulator/signal.h"

namespace marvio {

// Where the IMU is, and how the rig is turned: by yaw about z, then pitch about y, then roll about
// x. With all angles zero, the first camera looks along the world's x axis and is upright.
struct RigPose {
  Signal x, y, z;
  Signal yaw, pitch, roll;
};

// The pose at any number of seconds since the first frame. To stay clear of the scene, a motion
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
};
inline constexpr std::array kMotionNames = {
    "flight",        "from_rest", "long_rest",  "constant_velocity",
    "pure_rotation", "straight",  "sharp_turns"};

Motion MakeMotion(MotionKind kind, std::uint64_t seed);

}  // namespace marvio
