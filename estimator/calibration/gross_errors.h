#pragma once

#include <Eigen/Core>

namespace marvio {

// Decides which errors of a calibration are still held at their stated sigmas. One is let go when
// the data alone show it to be gross, and held again if it turns out small after all.
//
// A false alarm does more harm than a late one, since it frees what the data hardly determine. And
// whatever goes wrong makes several errors look guilty at once. So only the likeliest is let go,
// and only after it has been that for a few keyframes.
class GrossErrors {
 public:
  explicit GrossErrors(Eigen::Index count = 0) : held_(Eigen::VectorXd::Ones(count)) {}

  // For each keyframe. `estimates` and `variances` are the posterior's, in the stated sigmas.
  // `persistence` is that of SensorNoise. Returns whether held() has changed.
  bool Update(const Eigen::ArrayXd& estimates, const Eigen::ArrayXd& variances, double persistence);

  // 1 for each error that is held, and 0 for the others.
  [[nodiscard]] const Eigen::VectorXd& held() const { return held_; }

  // Whether one is about to be let go, or has just been.
  [[nodiscard]] bool is_deciding() const { return accusations_ > 0; }

 private:
  Eigen::VectorXd held_;
  Eigen::Index accused_ = 0;
  int accusations_ = 0;  // of that error, in a row
};

}  // namespace marvio
