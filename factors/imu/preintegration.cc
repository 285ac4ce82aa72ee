#include "marvio/factors/imu/preintegration.h"

#include <algorithm>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {
namespace {

// The correction is exact in the accelerometer bias alone, and of second order in this angle.
constexpr double kStaleAngle = 1e-3;  // rad
constexpr double kStaleScale = 3e-3;  // of the accelerometer, which also scales its bias

// Samples further apart than this have lost some between them. The straight line that fills the
// gap is then only as good as a lively vehicle is smooth.
constexpr double kLongestSpacing = 0.025;     // s
constexpr double kAngularAcceleration = 2.0;  // rad/s^2
constexpr double kJerk = 8.0;                 // m/s^3

// The squared noise density of a signal that changes at `rate` while unobserved.
double SquaredDensity(double density, double rate, const ImuStep& step) {
  const double gap = std::max(0.0, ToSeconds(step.sample_spacing) - kLongestSpacing);
  return density * density + rate * rate * gap * gap * gap;
}

}  // namespace

void Propagate(const ImuStep& step, double gravity, NavState& state, const ImuScale& scale) {
  const double dt = ToSeconds(step.duration);
  const Eigen::Quaterniond half_turn = Exp(scale.gyro * (step.gyro - state.gyro_bias) * dt / 2);
  const Eigen::Quaterniond midway = state.world_from_imu * half_turn;
  const Eigen::Vector3d accel =
      midway * (scale.accel * (step.accel - state.accel_bias)) - gravity * Eigen::Vector3d::UnitZ();
  state.stamp += step.duration;
  state.position += (state.velocity + accel * dt / 2) * dt;
  state.velocity += accel * dt;
  state.world_from_imu = (midway * half_turn).normalized();
}

NavState PropagatedTo(Nanoseconds time, NavState state, std::span<const ImuStep> steps,
                      double gravity, const ImuScale& scale) {
  for (ImuStep step : steps) {
    if (state.stamp >= time) break;
    step.duration = std::min(step.duration, time - state.stamp);
    Propagate(step, gravity, state, scale);
  }
  return state;
}

Preintegration::Preintegration(const ImuNoise& noise, double gravity, const NavState& start,
                               ImuScale scale)
    : noise_(noise), gravity_(gravity), scale_(std::move(scale)) {
  delta_.gyro_bias = start.gyro_bias;
  delta_.accel_bias = start.accel_bias;
}

void Preintegration::Integrate(std::span<const ImuStep> steps) {
  for (const ImuStep& step : steps) IntegrateStep(step);
  steps_.insert(steps_.end(), steps.begin(), steps.end());
}

void Preintegration::IntegrateStep(const ImuStep& step) {
  const double dt = ToSeconds(step.duration);
  const Eigen::Matrix3d before = delta_.world_from_imu.toRotationMatrix();
  Propagate(step, 0, delta_, scale_);
  const Eigen::Matrix3d midway = (before + delta_.world_from_imu.toRotationMatrix()) / 2;
  const Eigen::Vector3d rate = step.gyro - delta_.gyro_bias;
  const Eigen::Vector3d force = step.accel - delta_.accel_bias;
  const Eigen::Matrix3d tilt = -Skew(midway * (scale_.accel * force));

  // How the step carries earlier errors along: rows = F * rows.
  const auto carry = [&](auto& rows) {
    const auto accel = tilt.lazyProduct(rows.template middleRows<3>(kRotation)).eval();
    rows.template middleRows<3>(kPosition) +=
        (rows.template middleRows<3>(kVelocity) + accel * dt / 2) * dt;
    rows.template middleRows<3>(kVelocity) += accel * dt;
  };
  carry(jacobian_);
  carry(covariance_);
  covariance_.transposeInPlace();
  carry(covariance_);

  // How an error in the step's gyroscope and accelerometer reading enters, for each second.
  const Eigen::Matrix3d accel_by_gyro = tilt * midway * dt / 2;
  Eigen::Matrix<double, 9, 6> input;
  input << accel_by_gyro * dt / 2, midway * dt / 2, midway, Eigen::Matrix3d::Zero(), accel_by_gyro,
      midway;
  jacobian_.leftCols<3>() -= input.leftCols<3>().lazyProduct(scale_.gyro * dt);
  jacobian_.middleCols<3>(3) -= input.rightCols<3>().lazyProduct(scale_.accel * dt);
  for (int axis = 0; axis < 3; ++axis) {
    jacobian_.middleCols<3>(6 + 3 * axis) += input.leftCols<3>() * (rate[axis] * dt);
    jacobian_.middleCols<3>(15 + 3 * axis) += input.rightCols<3>() * (force[axis] * dt);
  }

  const Eigen::Array3d gyro =
      SquaredDensity(noise_.gyro_density, kAngularAcceleration, step) + step.doubt.gyro;
  const Eigen::Array3d accel = SquaredDensity(noise_.accel_density, kJerk, step) + step.doubt.accel;
  Eigen::Vector<double, 6> variance;
  variance << gyro * dt, accel * dt;
  covariance_ += (input * variance.asDiagonal()).eval().lazyProduct(input.transpose());
  // White noise also varies within the step. Without this a single step would be singular.
  covariance_.diagonal().segment<3>(kPosition).array() += accel.mean() * dt * dt * dt / 12;
}

Preintegration::Correction Preintegration::CorrectionFor(const NavState& start,
                                                         const ImuScale& scale) const {
  Eigen::Vector<double, kErrorCount> change;
  change << start.gyro_bias - delta_.gyro_bias, start.accel_bias - delta_.accel_bias,
      (scale.gyro - scale_.gyro).reshaped(), (scale.accel - scale_.accel).reshaped();
  return jacobian_.lazyProduct(change);
}

bool Preintegration::IsStale(const NavState& start, const ImuScale& scale) const {
  return CorrectionFor(start, scale).segment<3>(kRotation).norm() > kStaleAngle ||
         (scale.accel - scale_.accel).norm() > kStaleScale;
}

Preintegration Preintegration::Reintegrated(const ImuNoise& noise, const NavState& start,
                                            const ImuScale& scale) const {
  Preintegration fresh(noise, gravity_, start, scale);
  fresh.Integrate(steps_);
  return fresh;
}

Preintegration Preintegration::Doubted(const ImuDoubt& doubt) const {
  std::vector<ImuStep> steps = steps_;
  for (ImuStep& step : steps) {
    step.doubt.gyro += doubt.gyro;
    step.doubt.accel += doubt.accel;
  }
  Preintegration doubted(noise_, gravity_, delta_, scale_);
  doubted.Integrate(steps);
  return doubted;
}

NavState Preintegration::Delta(const Correction& correction) const {
  NavState delta = delta_;
  delta.position += correction.segment<3>(kPosition);
  delta.world_from_imu = Exp(correction.segment<3>(kRotation)) * delta.world_from_imu;
  delta.velocity += correction.segment<3>(kVelocity);
  return delta;
}

NavState Preintegration::Predict(const NavState& start) const {
  const NavState delta = Delta(start);
  const double t = seconds();
  NavState end = start;
  end.stamp += delta.stamp;
  end.position += (start.velocity + gravity() * t / 2) * t + start.world_from_imu * delta.position;
  end.velocity += gravity() * t + start.world_from_imu * delta.velocity;
  end.world_from_imu = (start.world_from_imu * delta.world_from_imu).normalized();
  return end;
}

StateMatrix Preintegration::PredictCovariance(const NavState& start,
                                              const StateMatrix& covariance) const {
  const NavState delta = Delta(start);
  const Eigen::Matrix3d rotation = start.world_from_imu.toRotationMatrix();
  StateMatrix to_world = StateMatrix::Identity();
  StateMatrix transition = StateMatrix::Identity();
  for (const int row : {kPosition, kRotation, kVelocity}) {
    to_world.block<3, 3>(row, row) = rotation;
    transition.block<3, 6>(row, kGyroBias) = rotation * jacobian_.block<3, 6>(row, 0);
  }
  transition.block<3, 3>(kPosition, kRotation) = -Skew(rotation * delta.position);
  transition.block<3, 3>(kPosition, kVelocity).diagonal().setConstant(seconds());
  transition.block<3, 3>(kVelocity, kRotation) = -Skew(rotation * delta.velocity);
  return transition * covariance * transition.transpose() +
         to_world * NoiseCovariance() * to_world.transpose();
}

StateMatrix Preintegration::NoiseCovariance() const {
  StateMatrix covariance = StateMatrix::Zero();
  covariance.topLeftCorner<9, 9>() = covariance_;
  covariance.diagonal().segment<3>(kGyroBias).setConstant(noise_.gyro_random_walk *
                                                          noise_.gyro_random_walk * seconds());
  covariance.diagonal()
      .segment<3>(kAccelBias)
      .setConstant(noise_.accel_random_walk * noise_.accel_random_walk * seconds());
  return covariance;
}

}  // namespace marvio
