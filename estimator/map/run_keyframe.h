#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "marvio/estimator/map/keyframe_record.h"
#include "marvio/estimator/map/map.h"

namespace marvio {

// A landmark of the map, found again in a later image.
struct MapMatch {
  int landmark = 0;
  PixelMeasurement measured;
};

// The last pose that was measured in the map, which ties the odometry's frame to the map's. It
// hangs on one keyframe of the map, so it follows when the map is solved anew.
struct MapAnchor {
  [[nodiscard]] Eigen::Isometry3d PoseInMap(const Map& map) const {
    return keyframe < 0 ? keyframe_from_imu
                        : map.keyframes[keyframe].map_from_imu * keyframe_from_imu;
  }
  // Both frames are level, so it is a shift and a turn about the vertical.
  [[nodiscard]] Eigen::Isometry3d MapFromOdometry(const Map& map) const;

  int keyframe = -1;  // none, until there has been a loop
  Eigen::Isometry3d keyframe_from_imu = Eigen::Isometry3d::Identity();
  Eigen::Isometry3d odometry_from_imu = Eigen::Isometry3d::Identity();
};

// Where a keyframe was found to be in the map.
struct Placement {
  MapAnchor anchor;  // its own pose, if it has matches
  Drift drift;
  std::vector<MapMatch> matches{};
  bool has_jumped = false;  // those were pixels away from where the odometry had them
};

// A feature as the window weighed it, and with the distance that the window last found for it. An
// hour has millions, hence the floats.
struct TrackObservation {
  [[nodiscard]] PixelMeasurement Measured() const {
    return {pixel.cast<double>(), weight.cast<double>(), row};
  }

  TrackId track = 0;
  Eigen::Vector2f pixel;
  Eigen::Matrix2f weight;
  float row = 0;
  int camera = 0;
  float inverse_distance = 0;
  float sigma = HUGE_VALF;  // of that
};

// One of the odometry's keyframes, with all that the map and the last refinement want of it.
struct RunKeyframe {
  [[nodiscard]] Eigen::Isometry3d PoseInMap(const Map& map, const Placement& place) const;

  Frame frame;  // in the output's world; it keeps its `imu` when it becomes the oldest
  std::vector<TrackObservation> observations{};  // sorted by track, then camera
  double pixel_noise = 1;
  double persistence = 0;        // as in SensorNoise
  std::optional<Factor> rest{};  // since the keyframe before

  // A keyframe from before the first pose has none of these.
  Nanoseconds image_stamp = 0;
  cv::Mat image{};
  std::optional<Placement> placement{};
  Drift odometry_drift{};    // the odometry's own, since its first pose
  double tilt_variance = 1;  // about each axis
};

// Follows the keyframes of the odometry's window, from one record to the next.
class WindowFollower {
 public:
  // Returns the keyframes that have left, oldest first. Those that the window has thinned out are
  // forgotten, since their IMU intervals have passed to the next.
  std::vector<RunKeyframe> Update(const Window& window);

  std::vector<RunKeyframe> TakeAll();

  [[nodiscard]] RunKeyframe& newest() { return keyframes_.back(); }

 private:
  std::deque<RunKeyframe> keyframes_;
  std::optional<Nanoseconds> last_left_;
};

}  // namespace marvio
