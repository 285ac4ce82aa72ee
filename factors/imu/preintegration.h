#pragma once

#include <span>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// What a fault adds to the squared noise density of each axis.
struct ImuDoubt {
  Eigen::Array3d gyro = Eigen::Array3d::Zero();
  Eigen::Array3d accel = Eigen::Array3d::Zero();
};

// The mean of the IMU's signal over a short time.
struct ImuStep {
  Nanoseconds duration = 0;
  Eigen::Vector3d gyro = Eigen::Vector3d::Zero();
  Eigen::Vector3d accel = Eigen::Vector3d::Zero();
  Nanoseconds sample_spacing = 0;  // of the two samples that it lies between
  ImuDoubt doubt{};
};

// The two matrices of ImuIntrinsics that are estimated. As parameter blocks they are column-major.
struct ImuScale {
  static constexpr int kBlockSize = 9;

  Eigen::Matrix3d gyro = Eigen::Matrix3d::Identity();
  Eigen::Matrix3d accel = Eigen::Matrix3d::Identity();
};

// Carries a state through one step, without covariance.
void Propagate(const ImuStep& step, double gravity, NavState& state, const ImuScale& scale = {});

// The same through `steps`, which begin at the state's stamp, as far as `time`.
NavState PropagatedTo(Nanoseconds time, NavState state, std::span<const ImuStep> steps,
                      double gravity, const ImuScale& scale);

// The motion between two frames as the IMU felt it: in the first frame's axes, without gravity and
// initial velocity, and so independent of the states except through their biases (Forster, Carlone,
// Dellaert and Scaramuzza, "On-Manifold Preintegration for Real-Time Visual-Inertial Odometry",
// T-RO 2017). A small change of the biases or of the scale is followed to first order.
class Preintegration {
 public:
  // Rows are position, rotation and velocity.
  using Covariance = Eigen::Matrix<double, 9, 9>;
  using Correction = Eigen::Vector<double, 9>;
  // Columns are the gyroscope's and the accelerometer's bias, then their scale matrices.
  static constexpr int kErrorCount = 6 + 2 * ImuScale::kBlockSize;
  using ErrorJacobian = Eigen::Matrix<double, 9, kErrorCount>;

  // Only the biases of `start` are used.
  Preintegration(const ImuNoise& noise, double gravity, const NavState& start, ImuScale scale = {});

  void Integrate(std::span<const ImuStep> steps);

  // Whether the first-order correction no longer reaches the biases of `start`, or `scale`.
  [[nodiscard]] bool IsStale(const NavState& start, const ImuScale& scale) const;
  [[nodiscard]] Preintegration Reintegrated(const ImuNoise& noise, const NavState& start,
                                            const ImuScale& scale) const;

  // The same with `doubt` added to every step.
  [[nodiscard]] Preintegration Doubted(const ImuDoubt& doubt) const;

  // What it changes, to first order, that the biases and the scale are no longer those that were
  // used in integrating.
  [[nodiscard]] Correction CorrectionFor(const NavState& start, const ImuScale& scale) const;

  // Position, rotation and velocity, with that correction.
  [[nodiscard]] NavState Delta(const Correction& correction) const;
  [[nodiscard]] NavState Delta(const NavState& start) const {
    return Delta(CorrectionFor(start, scale_));
  }

  [[nodiscard]] NavState Predict(const NavState& start) const;
  [[nodiscard]] StateMatrix PredictCovariance(const NavState& start,
                                              const StateMatrix& covariance) const;

  // Of Delta() and of the biases' random walk.
  [[nodiscard]] StateMatrix NoiseCovariance() const;

  [[nodiscard]] double seconds() const { return ToSeconds(delta_.stamp); }
  [[nodiscard]] Eigen::Vector3d gravity() const { return {0, 0, -gravity_}; }
  [[nodiscard]] const ImuNoise& noise() const { return noise_; }
  [[nodiscard]] const ImuScale& scale() const { return scale_; }
  [[nodiscard]] const ErrorJacobian& jacobian() const { return jacobian_; }
  [[nodiscard]] const std::vector<ImuStep>& steps() const { return steps_; }

 private:
  void IntegrateStep(const ImuStep& step);

  ImuNoise noise_;
  double gravity_;
  ImuScale scale_;
  NavState delta_;
  Covariance covariance_ = Covariance::Zero();
  ErrorJacobian jacobian_ = ErrorJacobian::Zero();
  std::vector<ImuStep> steps_;
};

}  // namespace marvio
