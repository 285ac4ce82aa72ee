#pragma once

#include <Eigen/Geometry>
#include <opencv2/core/mat.hpp>

#include "marvio/frontend/camera/camera.h"

namespace marvio {

inline constexpr int kMaxCameras = 2;

// One camera of the rig: its lens, its pose on the IMU, and the part of its image to use.
struct RigCamera {
  CameraIntrinsics intrinsics;
  Eigen::Isometry3d imu_from_camera = Eigen::Isometry3d::Identity();
  cv::Mat mask;  // CV_8UC1, zero where no feature may lie; empty for none
};

}  // namespace marvio
