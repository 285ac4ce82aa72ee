#pragma once

#include "marvio/estimator/window/window.h"
#include "marvio/marginalization/marginals.h"

// How well the metric scale is known.
//
// One camera sees the shape of the path and not its size. That comes from the accelerometer, and
// only while the rig accelerates (Wu, Guo, Georgiou and Roumeliotis, "VINS on Wheels", ICRA 2017).
// The linear covariance is too hopeful here. An estimated path is never quite straight, and the
// Jacobians take its noise for acceleration: a little false information on the scale at every
// keyframe, which is all that is left after minutes at constant velocity.

namespace marvio {

// The relative uncertainty of the size of the window's path, as the linear covariance has it.
// Infinite if the path has no size.
double LinearScaleSigma(const Window& window, const Marginals& marginals);

// The same without the false information, for a window whose prior holds no observation yet.
double WindowScaleSigma(const Window& window, const Marginals& marginals);

// Whether the rig accelerates by more than the noise in its path would make it seem to.
bool MotionGivesScale(const Window& window);

// Whether two cameras give the scale: not if one is blind, or the scene too far for the baseline.
bool StereoGivesScale(const Window& window, double inverse_depth);

// Whether they give it from the first frame on, when the pair is only as well known as calibrated.
bool StereoSettlesScale(const Window& window, double inverse_depth);

// Follows the scale's uncertainty once observations enter the prior, by keeping count of the share
// of its information that is false.
class ScaleMonitor {
 public:
  // The window forgets its oldest frame while the scale is open. The way from there to the next
  // stays as long as it was guessed.
  void NoteForgotten(const Window& window);

  // The window's observations are about to enter the prior, with a scale known to `sigma`.
  void Begin(const Window& window, const Marginals& marginals, double sigma);

  // For a window that is turned into another world.
  void Turn(const Eigen::Matrix3d& turn) { hidden_drift_ = turn * hidden_drift_; }

  // For each solved keyframe. A rig that barely moves shows no scale, and leaves all as it was.
  // Other sensors alone give the scale to `aided_sigma`, and that much information is never false.
  void Update(const Window& window, const Marginals& marginals, double aided_sigma = HUGE_VAL);

  // The relative uncertainty of the scale; zero before the first Update() that showed one.
  [[nodiscard]] double sigma() const { return sigma_; }

  // The part of that which the linear covariance lacks.
  [[nodiscard]] double hidden_sigma() const { return hidden_sigma_; }

  // Adds what the linear covariance of `state` lacks.
  void Widen(const NavState& state, StateMatrix& covariance) const;

 private:
  void ChargeForgottenWay(double inverse_depth);

  Eigen::Vector3d forgotten_way_ = Eigen::Vector3d::Zero();
  double forgotten_parallax_ = 0;  // that way's length in depths of the scene
  double linear_sigma_ = 0;
  double false_share_ = 0;
  double sigma_ = 0;
  double hidden_sigma_ = 0;
  Eigen::Vector3d hidden_drift_ = Eigen::Vector3d::Zero();  // one such sigma, summed along the way
};

}  // namespace marvio
