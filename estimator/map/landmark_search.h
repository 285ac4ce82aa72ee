#pragma once

#include <span>
#include <vector>

#include "marvio/estimator/map/camera_view.h"
#include "marvio/estimator/map/run_keyframe.h"

// Finds the map's landmarks in an image whose pose is known to a pixel or two. Each one's stored
// patch is warped as that pose predicts, and aligned as the tracker aligns its own. So a match is
// the very same point of the surface, whether or not the tracker has a feature there.

namespace marvio {

// A keyframe's image, made ready for the map.
struct MapImage {
  // `keyframe` must have an image, and outlive this.
  MapImage(const RunKeyframe& keyframe, const CalibrationStates& calibration);

  // Of the features at these pixels.
  std::vector<Descriptor> Describe(std::span<const Eigen::Vector2f> pixels);

  CameraView view;
  CameraImage image;  // its stabilized axes are the odometry's
};

// The landmarks of the keyframes that looked at about the same place.
std::vector<int> LandmarksNear(const Map& map, const Eigen::Isometry3d& map_from_camera);

struct LandmarkSearch {
  std::vector<int> sought;
  std::vector<MapMatch> matches;
};

// Seeks those of the candidates that promise most, spread over the image.
LandmarkSearch FindLandmarks(const Map& map, std::span<const int> candidates,
                             const Eigen::Isometry3d& map_from_imu, const MapImage& image);

}  // namespace marvio
