#pragma once

#include <string>

#include "marvio/marginalization/block.h"

namespace marvio {

// The kinds of parameter block, in the order of their columns. The condensed formulation counts on
// landmarks coming first, and on a camera's calibration following the poses.
enum BlockKind : std::uint8_t {
  kLandmarkBlock,
  kOriginBlock,
  kMotionBlock,
  kPoseBlock,
  kExtrinsicsBlock,
  kTimeOffsetBlock,
  kClockDriftBlock,
  kJitterShareBlock,
  kReadoutBlock,
  kIntrinsicsBlock,
  kGyroScaleBlock,
  kAccelScaleBlock,
  kGeoBlock,
  kWheelsBlock,
};

// Where the output's world lies in the window's: x, y, z and yaw. See start_prior.h.
inline constexpr BlockId kOriginId{kOriginBlock, 0};
inline constexpr int kGaugeSize = 4;
// The same for the frame of the position fixes, and the wheels' calibration. Each is constant until
// its sensor is in use; see aiding/.
inline constexpr BlockId kGeoId{kGeoBlock, 0};
inline constexpr BlockId kWheelsId{kWheelsBlock, 0};

// As "pose:12".
inline std::string Name(BlockId id) {
  constexpr std::array kNames = {"landmark",   "origin",      "motion",      "pose",
                                 "extrinsics", "time_offset", "clock_drift", "jitter_share",
                                 "readout",    "intrinsics",  "gyro_scale",  "accel_scale",
                                 "geo",        "wheels"};
  return std::string(kNames.at(id.kind)).append(":").append(std::to_string(id.index));
}

}  // namespace marvio
