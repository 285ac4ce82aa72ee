#pragma once

#include <cstdint>
#include <vector>

#include "marvio/tools/simulator/feed.h"

// What goes wrong with real sensors, as filters for Feed(). Times are in seconds since the first
// frame. A filter may keep state, so each run needs its own copy.
//
//   setup.filter = FreezeFrames({8, 9.5});
//
// Blackouts, few features and a moving object change what is seen, and are SimulationOptions.

namespace marvio {

// Applies the filters in order. Those that change stamps go last, since the others read them.
FrameFilter Chain(std::vector<FrameFilter> filters);

// Each axis reads no more than its range, in rad/s or m/s^2. WithSwing() and WithBump() in motion.h
// take a rig beyond a real sensor's.
FrameFilter ClipGyroscope(double range);
FrameFilter ClipAccelerometer(double range);

// The accelerometer's readings over `span` sum to a velocity that lacks `missing`, in its own axes.
FrameFilter Knock(TimeSpan span, const Eigen::Vector3d& missing);

FrameFilter DropImuSamples(TimeSpan span);

// Adds white noise with these standard deviations to each sample.
FrameFilter Vibrate(TimeSpan span, double gyro_sigma, double accel_sigma, std::uint64_t seed);

// Frames repeat the content of the last one before `span`, under their own stamps.
FrameFilter FreezeFrames(TimeSpan span);

// Adds tracks on a part of the vehicle, low in the image, until they are `share` of all tracks.
FrameFilter AddFixedTracks(TimeSpan span, double share, const SimulationOptions& simulation);

// Of the tracks, `share` leave their point: half drift by 3 to 20 px/s, and half jump once by 5 to
// 30 px. One that is carried out of the image ends.
FrameFilter CorruptTracks(TimeSpan span, double share, const SimulationOptions& simulation);

// From `begin` on, samples come in packets, and are stamped 50 us apart as their packet arrives.
FrameFilter StampImuOnArrival(double begin, int packet_size);

// Image stamps are off by up to `seconds`, either way.
FrameFilter JitterImageStamps(TimeSpan span, double seconds, std::uint64_t seed);

// From the first frame at or after `begin`, one sensor's stamps are later by `seconds`.
FrameFilter StepCameraClock(double begin, double seconds);
FrameFilter StepImuClock(double begin, double seconds);

}  // namespace marvio
