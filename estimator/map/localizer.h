#pragma once

#include <optional>

#include "marvio/estimator/map/pose_fit.h"
#include "marvio/estimator/map_update.h"

namespace marvio {

struct MapImage;

// Keeps track of where the odometry's frame lies in the map. It is a Kalman filter on the newest
// keyframe's pose: the odometry predicts it, and the map's landmarks in its image correct it.
class Localizer {
 public:
  // Without `is_placed`, the rig may be anywhere in the map.
  explicit Localizer(bool is_placed) : is_placed_(is_placed) {}

  struct Outcome {
    std::optional<Placement> placement;  // empty until the rig is placed
    std::optional<Loop> loop;
  };

  // `keyframe` is the record's newest. The map's landmarks count how often they are found.
  Outcome Locate(const KeyframeRecord& record, const RunKeyframe& keyframe, Map& map);

 private:
  PoseBelief Predict(const KeyframeRecord& record, const RunKeyframe& keyframe, const Map& map);
  std::optional<PoseFit> Measure(const RunKeyframe& keyframe, const PoseBelief& predicted,
                                 MapImage image, Map& map);
  std::optional<PoseFit> Search(const RunKeyframe& keyframe, const PoseBelief& predicted,
                                const std::optional<PoseFit>& near, const Map& map,
                                MapImage& image);
  void Accept(const PoseFit& fit, int host, const NavState& state, const Map& map);
  [[nodiscard]] Drift DriftOf(const PoseBelief& belief) const;

  bool is_placed_;
  MapAnchor anchor_;
  // Of the last keyframe's position and yaw, against the landmarks that were last found.
  Eigen::Matrix<double, 6, 6> covariance_ = Eigen::Matrix<double, 6, 6>::Zero();
  Drift landmarks_drift_;
  Eigen::Vector3d last_position_ = Eigen::Vector3d::Zero();  // in the odometry's frame
  std::optional<Drift> counted_drift_;  // how much of the odometry's is in the covariance
  std::optional<Nanoseconds> last_found_;
  int searches_ = 0;
  int poorly_found_ = 0;  // keyframes
};

}  // namespace marvio
