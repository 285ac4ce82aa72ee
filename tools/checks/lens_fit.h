#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "marvio/estimator/calibration/alignment/gyro_alignment.h"
#include "marvio/frontend/rig.h"

namespace marvio {

// How far a calibrated lens is from the one that fits the tracks.
//
// The fit moves the pixels by a smooth warp before they pass through the calibrated lens, so it is
// the same for every lens model. The warp has terms for the focal lengths, the centre and radial
// distortion. The tracks must then lie on their epipolar lines, and the turns must be the
// gyroscope's. A rolling shutter and errors of the gyroscope's bias, scale, rotation and clock are
// fitted too, so that none of them passes for a fault of the lens.
struct LensFit {
  // Whether the best lens explains the tracks and the gyroscope. If not, the rest means little.
  bool fits = false;

  // How far the calibrated lens misplaces the tracks, over their distance from the centre; both
  // are RMS. What a turn of the camera would undo does not count.
  double error = 0;
  double error_sigma = HUGE_VAL;  // infinite if there were too few tracks to try
  // The share by which the focal length is too long, if nothing else is wrong, and the `error` that
  // is then left.
  double focal_error = 0;
  double other_error = 0;

  // How many times the true rate the gyroscope reads, if that is clearly not one. A few percent
  // cannot be told from `focal_error`, and count as that.
  std::optional<double> gyro_scale;

  // The medians of what the fit leaves of the tracks, in pixels, and of the turns, in radians.
  double pixel_error = HUGE_VAL;
  double turn_error = HUGE_VAL;
};

// Uses the `most` stretches that show the lens best.
LensFit FitLens(std::span<const Stretch> stretches, const GyroAlignment& gyro,
                const CameraIntrinsics& intrinsics, std::size_t most);

// Whether a lens, a rotation and a clock near those of `camera` and `imu` explain the stretches
// about as well as `best`, which FitLens() gave for the same `stretches`, `gyro` and `most`.
//
// Over a flat scene, or with hardly any turn, far-off calibrations fit as well as the true one, and
// noise chooses among them. What a fit then finds is no fault, however small its sigma.
bool FitsAsCalibrated(std::span<const Stretch> stretches, const GyroAlignment& gyro,
                      std::size_t most, const LensFit& best, const ImuRecord& imu,
                      const RigCamera& camera);

}  // namespace marvio
