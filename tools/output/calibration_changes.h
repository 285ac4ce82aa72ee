#pragma once

#include <string>
#include <vector>

#include "marvio/config/calibration_file.h"
#include "marvio/estimator/options.h"

namespace marvio {

// A phrase such as "focal length +3.0%" for each thing that a run found far from what it was given.
std::vector<std::string> DescribeChanges(const LearnedCalibration& learned,
                                         const ImuNoise& given_noise,
                                         const OdometryOptions& options);

}  // namespace marvio
