#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <span>

#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/patch_template.h"

namespace marvio {

enum class FeatureStatus : std::uint8_t {
  kVisible,   // the only one that is reported
  kLost,      // from any failure until the anchor matches again
  kRejected,  // proved wrong; followed a while, so that the same spot is not picked again
  kEnded,
};

// What the tracker knows of one point of the scene. Pixels and bearings are those of the *lead*
// camera: the one in which features are detected and followed.
struct Feature {
  TrackId id = 0;
  FeatureStatus status = FeatureStatus::kVisible;
  bool followed = false;           // into the current frame; if not, its position is a prediction
  double seconds_unconfirmed = 0;  // since the anchor last matched

  Eigen::Vector2f pixel = Eigen::Vector2f::Zero();
  Eigen::Vector3d bearing = Eigen::Vector3d::UnitZ();
  // Of the bearing, for each second: parallax, and the gyroscope's bias.
  std::optional<Eigen::Vector3d> velocity = std::nullopt;
  std::optional<Eigen::Vector3d> keyframe_bearing = std::nullopt;  // if the last keyframe saw it
  Eigen::Matrix2f covariance = Eigen::Matrix2f::Identity();        // of the last alignment
  float stray = 0.01F;  // running mean of the squared epipolar error, in pixels

  // From the last stereo match.
  std::optional<double> inverse_distance = std::nullopt;
  Eigen::Matrix2f stereo_shape = Eigen::Matrix2f::Identity();  // what the surface's slant adds
  bool stereo_search_failed = false;                           // at the last keyframe

  PatchAxes axes = PatchAxes::Zero();
  PatchTemplate anchor;

  [[nodiscard]] bool visible() const { return status == FeatureStatus::kVisible; }
  [[nodiscard]] bool ended() const { return status == FeatureStatus::kEnded; }

  // Aligns the anchor in the lead camera's view, which may also find a lost feature again.
  void Confirm(const CameraImage& lead);

  // Restates the patch's shape for the other camera.
  void ChangeLead();
};

int CountVisible(std::span<const Feature> features);

}  // namespace marvio
