#pragma once

#include <optional>
#include <vector>

#include "marvio/factors/aiding/relative_pose_factor.h"
#include "marvio/factors/vision/bearing_factor.h"
#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/places/descriptor.h"
#include "marvio/frontend/places/stored_patch.h"

// What is remembered of the places that the rig has seen. A keyframe enters only if no other has
// about the same view, so the map grows with the ground covered and not with time. Keyframes and
// landmarks are never removed, and refer to each other by their index.

namespace marvio {

// How far a pose may have drifted from the map's origin, as variances.
struct Drift {
  double position = 0;  // summed over the axes
  double yaw = 0;
};

struct MapLandmark {
  int host = 0;
  HostRay ray;
  double inverse_distance = 0;
  double sigma = 0;  // of that
  // Its look in the host's image, and how the ray's direction changes from one pixel to the next.
  StoredPatch patch;
  PatchAxes patch_axes = PatchAxes::Zero();

  // The rest is not saved.
  TrackId track = -1;
  // The inverse distance as the window measured it.
  double measured = 0;
  double measured_sigma = 0;
  // In later images.
  int times_sought = 0;
  int times_found = 0;
};

struct MapObservation {
  int landmark = 0;
  Eigen::Vector2f pixel = Eigen::Vector2f::Zero();
  // Empty in the landmark's host, in a loaded keyframe, and for an outlier.
  std::optional<Bearing> bearing{};
};

struct MapKeyframe {
  [[nodiscard]] Eigen::Isometry3d MapFromCamera() const { return map_from_imu * imu_from_camera; }

  Nanoseconds image_stamp = 0;
  Eigen::Isometry3d map_from_imu = Eigen::Isometry3d::Identity();
  Eigen::Isometry3d imu_from_camera = Eigen::Isometry3d::Identity();  // of the first camera
  CameraIntrinsics lens;
  double depth = 0;  // of a typical landmark
  Drift drift;
  std::vector<MapObservation> observations{};
  std::vector<Descriptor> descriptors{};  // one for each of those

  // The rest is what the odometry says of it, and is not saved.
  Nanoseconds time = 0;                                          // of its state
  Eigen::Isometry3d first_pose = Eigen::Isometry3d::Identity();  // with which it entered the map
  std::optional<RelativePoseMeasurement> since_previous{};
  Eigen::Vector3d up = Eigen::Vector3d::UnitZ();  // along the IMU's axes
  double tilt_weight = 0;
};

struct Map {
  // The direction to the landmark, as in HostRay::From().
  [[nodiscard]] Eigen::Vector3d SightOf(const MapLandmark& landmark,
                                        const Eigen::Vector3d& viewer) const {
    return landmark.ray.From(viewer, keyframes[landmark.host].map_from_imu,
                             landmark.inverse_distance);
  }
  [[nodiscard]] Eigen::Vector3d PointOf(const MapLandmark& landmark) const {
    constexpr double kFurthest = 1e5;  // m
    const Eigen::Isometry3d& host = keyframes[landmark.host].map_from_imu;
    const double distance = 1 / std::max(landmark.inverse_distance, 1 / kFurthest);
    return host * (landmark.ray.eye + distance * landmark.ray.direction);
  }

  std::vector<MapKeyframe> keyframes;
  std::vector<MapLandmark> landmarks;
  // The first keyframes are an earlier run's. They and their landmarks stay where they are.
  int loaded = 0;
};

}  // namespace marvio
