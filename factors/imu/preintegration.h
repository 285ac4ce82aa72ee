#pragma once

#include <span>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// The mean of the IMU's signal over a short time.
struct ImuStep {
  Nanoseconds duration = 0;
  Eigen::Vector3d gyro = Eigen::Vector3d::Zero();
  Eigen::Vector3d accel = Eigen::Vector3d::Zero();
  Nanoseconds sample_spacing = 0;  // of the two samples that it lies between
};

// Carries a state through one step, without covariance.
void Propagate(const ImuStep& step, double gravity, NavState& state);

// The motion between two frames as the IMU felt it: in the first frame's axes, without gravity and
// initial velocity, and so independent of the states except through their biases.
class Preintegration {
 public:
  // Rows are position, rotation and velocity; bias columns are gyroscope, then accelerometer.
  using Covariance = Eigen::Matrix<double, 9, 9>;
  using BiasJacobian = Eigen::Matrix<double, 9, 6>;
  using Biases = Eigen::Matrix<double, 6, 1>;

  // Only the biases of `start` are used.
  Preintegration(const ImuNoise& noise, double gravity, const NavState& start);

  void Integrate(std::span<const ImuStep> steps);

  // Whether the first-order correction no longer reaches the biases of `start`.
  [[nodiscard]] bool IsStale(const NavState& start) const;
  [[nodiscard]] Preintegration Reintegrated(const NavState& start) const;

  // The change of the biases of `start` from those used in integrating.
  [[nodiscard]] Biases BiasChange(const NavState& start) const;

  // Position, rotation and velocity, corrected to first order for the biases of `start`.
  [[nodiscard]] NavState Delta(const NavState& start) const;

  [[nodiscard]] NavState Predict(const NavState& start) const;
  [[nodiscard]] StateMatrix PredictCovariance(const NavState& start,
                                              const StateMatrix& covariance) const;

  // Of Delta() and of the biases' random walk.
  [[nodiscard]] StateMatrix NoiseCovariance() const;

  [[nodiscard]] double seconds() const { return ToSeconds(delta_.stamp); }
  [[nodiscard]] Eigen::Vector3d gravity() const { return {0, 0, -gravity_}; }
  [[nodiscard]] const BiasJacobian& bias_jacobian() const { return bias_jacobian_; }
  [[nodiscard]] const std::vector<ImuStep>& steps() const { return steps_; }

 private:
  void IntegrateStep(const ImuStep& step);

  ImuNoise noise_;
  double gravity_;
  NavState delta_;
  Covariance covariance_ = Covariance::Zero();
  BiasJacobian bias_jacobian_ = BiasJacobian::Zero();
  std::vector<ImuStep> steps_;
};

}  // namespace marvio
