#pragma once

#include <Eigen/Core>
#include <deque>
#include <optional>

#include "marvio/factors/imu_types.h"

namespace marvio {

// Follows the steady rhythm behind a camera's stamps, skipped frames included.
//
// Many drivers stamp an image when it arrives, so the stamps scatter around exposures that are
// evenly spaced. Other cameras really expose unevenly. This class only measures how far a stamp is
// off the rhythm. What share of that is an error is a state of the calibration.
class FrameClock {
 public:
  // Takes the next frame's stamp. Returns by how many seconds that is later than the rhythm has it,
  // which is zero while there is no rhythm.
  double Add(Nanoseconds stamp);

 private:
  [[nodiscard]] double Scatter() const;

  std::optional<Nanoseconds> last_stamp_;
  // A Kalman filter on the last exposure, in seconds after last_stamp_, and on the period.
  std::optional<Eigen::Vector2d> state_;
  Eigen::Matrix2d covariance_ = Eigen::Matrix2d::Zero();
  std::deque<double> surprises_;  // the last innovations' sizes
};

}  // namespace marvio
