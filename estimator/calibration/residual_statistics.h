#pragma once

#include <array>
#include <optional>

#include "marvio/estimator/window/window.h"
#include "marvio/marginalization/marginals.h"

// What a solved window leaves unexplained, for each sensor. All is in the sigmas that it assumed.

namespace marvio {

// Whether a gap or a fault adds an uncertainty of its own, which says nothing of the sensor's
// noise.
bool IsBridged(const Preintegration& imu);

struct PixelScatter {
  [[nodiscard]] double Variance() const { return step_variance / (1 - correlation); }

  // Errors that last along a track do not average out. White noise must be this large to do as
  // much harm.
  [[nodiscard]] double LongRunVariance() const {
    return Variance() * (1 + correlation) / (1 - correlation);
  }

  double step_variance = 0;  // half that of an error's change from one observation to the next
  double correlation = 0;    // between those two errors
  double degrees = 0;        // how many such pairs there were
  // The correlation came out negative, which is what a fit makes of white noise.
  bool seems_independent = false;
};

// Empty if too few tracks are long enough.
std::optional<PixelScatter> MeasurePixelScatter(const Window& window);

// The density of the white noise that would make one sensor's samples as rough as they are, in the
// band of frequencies where they are smoothest. Empty if they are few.
std::optional<double> MeasureSampleScatter(std::span<const ImuStep> steps,
                                           Eigen::Vector3d ImuStep::* reading);

// The whitened residuals r of the gyroscope or the accelerometer. If all noise were as assumed,
// their covariance would be Q = I - J P J'.
struct ImuResiduals {
  // The eigenvalues of Q lie between 0 and 1. They seem not to if the solve's last step was so
  // large that P, from before it, no longer suits J.
  [[nodiscard]] bool IsValid() const { return span > 0 && degrees <= redundancy; }

  // Helmert's estimate of the true variance over the assumed one.
  [[nodiscard]] double VarianceRatio() const {
    return (chi_square - camera_ratio * (redundancy - degrees)) / std::max(degrees, 1e-9);
  }

  double chi_square = 0;
  double redundancy = 0;  // the trace of Q
  double degrees = 0;     // that of Q Q: the part of the redundancy that is this sensor's own noise
  double camera_ratio = 1;  // the same ratio for the features, whose noise makes up the other part
  double span = 0;          // the seconds that they cover
  double new_seconds = 0;   // of those, the ones that no earlier measurement covered
};

// The gyroscope's and the accelerometer's, over the newest intervals that have all their samples.
// `marginals` is of the window's last solve.
std::array<ImuResiduals, 2> MeasureImuResiduals(const Window& window, const Marginals& marginals);

}  // namespace marvio
