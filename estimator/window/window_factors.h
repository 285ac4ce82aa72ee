#pragma once

#include "marvio/estimator/window/inverse_depth_prior.h"

// A window's measurements as factors: Ceres cost functions on its named blocks. Both formulations,
// and marginalization, take their factors from here.

namespace marvio {

// The IMU's account of the motion into `window.frames()[index]`.
Measurement ImuMeasurement(const Window& window, std::size_t index);

Measurement Reprojection(const Window& window, const Landmark& landmark,
                         const Observation& observation);

// All that involves no landmark, the prior aside: the IMU, the constraints, and the calibration.
std::vector<Factor> StateFactors(const Window& window);

// Those, the prior, one reprojection for each observation, and the prior on inverse depths.
std::vector<Factor> AllFactors(const Window& window, const InverseDepthPrior& depth_prior);

}  // namespace marvio
