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
  kVisible,   // the only status in which a feature gives observations
  kLost,      // not found, but followed in case its template matches again
  kRejected,  // an outlier, followed for a while so that its spot is not detected again
  kEnded,     // about to be removed
};

// What the tracker knows of one point of the scene. Pixels and bearings are those of the *lead*
// camera, in which features are detected and followed. Bearings are in stabilized axes.
struct Feature {
  TrackId id = 0;
  FeatureStatus status = FeatureStatus::kVisible;
  bool followed = false;           // found in the current frame; if not, `pixel` is a prediction
  bool on_course = false;          // last found very near its prediction
  double seconds_unconfirmed = 0;  // since the template last matched

  Eigen::Vector2f pixel = Eigen::Vector2f::Zero();
  Eigen::Vector3d bearing = Eigen::Vector3d::UnitZ();
  // The bearing's change in a second, which parallax and the gyroscope's bias both cause.
  std::optional<Eigen::Vector3d> velocity = std::nullopt;
  std::optional<Eigen::Vector3d> keyframe_bearing = std::nullopt;  // at the last keyframe
  Eigen::Matrix2f covariance = Eigen::Matrix2f::Identity();        // of the last alignment
  float epipolar_variance = 0.01F;  // running mean of the squared epipolar error, in px^2

  // From the last stereo match.
  std::optional<double> inverse_distance = std::nullopt;
  Eigen::Matrix2f stereo_shape = Eigen::Matrix2f::Identity();  // the warp due to surface slant
  bool is_matched = false;                                     // when that was last tried
  bool stereo_search_failed = false;                           // at the last keyframe

  PatchAxes axes = PatchAxes::Zero();
  PatchTemplate patch_template;

  [[nodiscard]] bool visible() const { return status == FeatureStatus::kVisible; }
  [[nodiscard]] bool ended() const { return status == FeatureStatus::kEnded; }

  // Aligns the template in the lead camera's smoothed image. A match refines the position and makes
  // the feature visible, even if it was lost. A failure makes it lost.
  void Confirm(const CameraImage& lead);

  // Converts the patch's shape to the other camera, which has become the lead.
  void ChangeLead();
};

int CountVisible(std::span<const Feature> features);

}  // namespace marvio
