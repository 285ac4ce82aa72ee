#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

#include "marvio/config/calibration_file.h"

namespace marvio {

// The image that `camera.mask_file` names, as RigCamera::mask wants it. Adds to `notes` if it is
// taken to hide what is white, or leaves little. Throws InputError.
cv::Mat LoadMask(const CalibratedCamera& camera, std::vector<std::string>& notes);

}  // namespace marvio
