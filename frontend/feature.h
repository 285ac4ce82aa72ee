#pragma once

#include <Eigen/Core>
#include <optional>

#include "marvio/frontend/anchor_patch.h"
#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/view.h"

namespace marvio {

// What the tracker knows of one point of the scene. Pixels and bearings are those of the *lead*
// camera: the first that has an image.
struct Feature {
  TrackId id = 0;
  bool ended = false;
  bool visible = true;             // if not, `pixel` and `bearing` are predictions
  bool was_visible = true;         // in the frame before
  double seconds_unconfirmed = 0;  // since the anchor last matched

  Eigen::Vector2f pixel = Eigen::Vector2f::Zero();
  Eigen::Vector3d bearing = Eigen::Vector3d::UnitZ();
  // Of the bearing, for each second: parallax, and the gyroscope's bias.
  std::optional<Eigen::Vector3d> velocity = std::nullopt;
  std::optional<Eigen::Vector3d> keyframe_bearing = std::nullopt;  // if the last keyframe saw it
  Eigen::Matrix2f weight = Eigen::Matrix2f::Identity();

  // From the last stereo match.
  std::optional<double> inverse_distance = std::nullopt;
  Eigen::Matrix2f stereo_shape = Eigen::Matrix2f::Identity();  // what the surface's slant adds

  PatchAxes axes = PatchAxes::Zero();
  AnchorPatch anchor;

  void End() {
    ended = true;
    visible = false;
  }
};

}  // namespace marvio
