#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "marvio/estimator/map/run_keyframe.h"

namespace marvio {

// The odometry's account of the way since the map's last keyframe: the recovered factors of all
// keyframes since, joined into one.
class OdometryChain {
 public:
  // The factors of a keyframe come when it leaves the window, and so before Extend() needs them.
  void Add(const RecoveredFactors& factors) { recovered_.push_back(factors); }

  // Carries the chain on to the next keyframe that has left the window.
  void Extend(const RunKeyframe& keyframe);

  // Returns the way up to that keyframe, which enters the map, and begins anew there.
  std::optional<RelativePoseMeasurement> Cut() {
    return std::exchange(way_, RelativePoseMeasurement());
  }

 private:
  std::deque<RecoveredFactors> recovered_;
  std::optional<RelativePoseMeasurement> way_;  // empty before the map's first keyframe
  NavState end_;
  Drift end_drift_;
};

// The motion between two poses where no factor was recovered, as across a restart. Their drifts are
// the odometry's own.
RelativePoseMeasurement BridgedMotion(const NavState& start, const Drift& start_drift,
                                      const NavState& end, const Drift& end_drift);

}  // namespace marvio
