#pragma once

#include "marvio/estimator/solver/reprojection_linearizer.h"
#include "marvio/marginalization/linearized_factors.h"

namespace marvio {

// The prior and all reprojections, linearized, with every landmark eliminated: the reduced camera
// system of bundle adjustment. What is left is a small dense Gaussian on poses and calibration.
// It is the marginalization of all landmarks, made anew at each iteration and never kept.
class ReducedSystem {
 public:
  ReducedSystem(const Window& window, const InverseDepthPrior& depth_prior);
  ReducedSystem(const ReducedSystem&) = delete;
  ReducedSystem& operator=(const ReducedSystem&) = delete;

  // The true cost of what such a system stands for, up to a constant that depends on the prior.
  static double CostAt(const Window& window, const InverseDepthPrior& depth_prior);
  // The same where it was linearized.
  [[nodiscard]] double cost() const { return cost_; }

  [[nodiscard]] const Information& states() const { return states_; }

  // states() and `factors` together, over all of the window's states.
  [[nodiscard]] Information With(const LinearizedFactors& factors, const Window& window) const;

  // Moves the landmarks by `fraction` of their best step, given the step of states().
  void MoveLandmarks(const Eigen::VectorXd& state_step, double fraction, Window& window) const;

  // One step of the landmarks alone, with all states held.
  static void RefitLandmarks(Window& window, const InverseDepthPrior& depth_prior);

 private:
  ReducedSystem(const Window& window, const InverseDepthPrior& depth_prior, Layout joint);

  void EliminateKeptLandmarks();

  Information joint_;  // the prior's landmarks, then the states; factored in place
  ReprojectionLinearizer reprojections_;
  Information states_;
  double cost_ = 0;
};

}  // namespace marvio
