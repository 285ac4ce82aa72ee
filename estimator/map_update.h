#pragma once

#include <Eigen/Geometry>
#include <optional>

#include "marvio/factors/imu_types.h"

namespace marvio {

// The rig has come back to a place that the map holds.
struct Loop {
  Nanoseconds earlier_image_stamp = 0;  // of the map's keyframe that saw most of the same landmarks
  bool is_from_loaded_map = false;      // so that stamp is another run's
  // The IMU's pose now, in the IMU's frame at that keyframe.
  Eigen::Isometry3d earlier_from_now = Eigen::Isometry3d::Identity();
  int matches = 0;
  // By how much the loop moved the pose in the map, in metres and in radians of yaw.
  double shift = 0;
  double turn = 0;
};

// What the map has made of one keyframe. It holds from that keyframe to the next, and depends on no
// later input.
struct MapUpdate {
  Nanoseconds image_stamp = 0;
  // Takes the odometry's poses into the map's frame, by a shift and a turn about the vertical. With
  // a loaded map it is empty until a place has been recognized.
  std::optional<Eigen::Isometry3d> map_from_odometry;
  std::optional<Loop> loop;
  int matches = 0;  // landmarks of the map that were found in this image
  // The map's size.
  int keyframes = 0;
  int landmarks = 0;
};

}  // namespace marvio
