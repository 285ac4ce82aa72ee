#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "marvio/config/calibration_file.h"

namespace marvio {

// The fields of ROS's sensor_msgs/CameraInfo. Matrices are row-major.
struct CameraInfo {
  int width = 0;  // of the image as it was calibrated, before the ROI and binning
  int height = 0;
  std::string distortion_model{};
  std::vector<double> d{};
  std::array<double, 9> k{};   // the raw image's camera matrix; zero if it is not calibrated
  std::array<double, 9> r{};   // rectified_from_raw; zero stands for the identity
  std::array<double, 12> p{};  // the rectified image's projection, with the stereo baseline
  int binning_x = 0;           // 0 stands for 1
  int binning_y = 0;
  struct {
    int x = 0;
    int y = 0;
    int width = 0;  // 0 stands for the whole image
    int height = 0;
  } roi{};
};

// The rig of one camera or of a stereo pair. Raw images are described by K and D, and rectified
// ones by P. The first camera is put at the identity, so that a run finds its pose on the IMU, and
// the second is placed on it by R and P. A second camera that is not calibrated, or whose P has no
// baseline, is left out with a note. Throws an InputError that names `source` if the first camera
// is not calibrated, or if the figures describe no camera.
CalibrationParts CalibrationFromCameraInfo(std::span<const CameraInfo> cameras,
                                           bool images_are_rectified, const std::string& source);

}  // namespace marvio
