#pragma once

#include "marvio/estimator/solver/reprojection_linearizer.h"

namespace marvio {

// The prior and all reprojections, linearized, with every landmark eliminated. What is left is a
// small dense Gaussian on poses and calibration, which Ceres solves together with the IMU factors.
// It is the marginalization of all landmarks, made anew at each iteration and never kept.
class ReducedSystem {
 public:
  ReducedSystem(const Window& window, const InverseDepthPrior& pull);
  ReducedSystem(const ReducedSystem&) = delete;
  ReducedSystem& operator=(const ReducedSystem&) = delete;

  [[nodiscard]] const Information& states() const { return states_; }

  // At the landmarks' best position for the present states, up to a constant.
  [[nodiscard]] double cost() const { return cost_; }

  // Moves the landmarks by `fraction` of their best step, given the step of states().
  void MoveLandmarks(const Eigen::VectorXd& state_step, double fraction, Window& window) const;

 private:
  void EliminateKeptLandmarks();

  Information joint_;  // the prior's landmarks, then the states; factored in place
  ReprojectionLinearizer views_;
  Information states_;
  double cost_ = 0;
};

}  // namespace marvio
