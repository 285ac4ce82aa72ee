#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "marvio/tools/simulator/feed.h"

namespace marvio {

// In the order in which their filters must be applied: signals, then what a sensor's range or its
// driver does to them, then stamps.
enum class FaultKind : std::uint8_t {
  kKnock,
  kVibration,
  kGyroClipping,
  kAccelClipping,
  kImuGap,
  kBlackout,
  kFewFeatures,
  kMovingObject,
  kBadTracks,
  kFixedTracks,
  kFrozenFrames,
  kImuPackets,
  kStampJitter,
  kClockStep,
};
inline constexpr std::array kFaultNames = {
    "knock",         "vibration",    "gyro_clipping", "accel_clipping", "imu_gap",
    "blackout",      "few_features", "moving_object", "bad_tracks",     "fixed_tracks",
    "frozen_frames", "imu_packets",  "stamp_jitter",  "clock_step"};

// No fault begins sooner, in seconds, unless it is there from the start.
inline constexpr double kFirstFaultTime = 5;

struct DrawnFault {
  FaultKind kind = FaultKind::kKnock;
  double begin = 0;    // s
  std::string size;    // in words
  FrameFilter filter;  // empty if the simulation's options hold all of the fault
};

// Draws a fault's time and size by the simulation's seed. One that lies in the motion or the scene
// is written into `simulation`.
DrawnFault DrawFault(FaultKind kind, SimulationOptions& simulation);

}  // namespace marvio
