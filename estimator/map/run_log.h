#pragma once

#include <memory>
#include <vector>

#include "marvio/estimator/map/run_keyframe.h"

namespace marvio {

// All measurements of a run, for its refinement. Unlike the map, this grows with time.
struct RunLog {
  std::vector<std::shared_ptr<const RunKeyframe>> keyframes;  // without their images
  std::vector<ProcessedFrame> frames;
  std::vector<RigCamera> given_cameras;
};

// Whether the IMU's interval in `frame` begins at `before`. After a restart it does not.
inline bool FollowsByImu(const Frame& before, const Frame& frame) {
  return frame.imu && std::abs(frame.imu->seconds() - ToSeconds(frame.stamp - before.stamp)) < 1e-8;
}

}  // namespace marvio
