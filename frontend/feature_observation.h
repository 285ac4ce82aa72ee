#pragma once

#include <Eigen/Core>
#include <cstdint>

#include "marvio/frontend/eigen_layout.h"

namespace marvio {

// Identifies one point of the scene in every frame and camera that observes it. An id is never
// reused.
using TrackId = std::int64_t;

// The measured position of one feature in one image.
struct FeatureObservation {
  TrackId track = 0;
  int camera = 0;
  Eigen::Vector2d pixel = Eigen::Vector2d::Zero();  // in the image as recorded
  // How well this pixel is localized, relative to a typical feature: with sigma the estimator's
  // pixel noise, weight * error / sigma has unit covariance.
  Eigen::Matrix2d weight = Eigen::Matrix2d::Identity();
};

}  // namespace marvio
