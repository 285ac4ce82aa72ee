#include "marvio/tools/simulator/simulated_imu.h"

#include <cmath>
#include <numbers>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

constexpr double kImuLeadSeconds = 0.1;

Eigen::Quaterniond WorldFromRig(const RigPose& pose) {
  return Exp({0, 0, pose.yaw.value}) * Exp({0, pose.pitch.value, 0}) * Exp({pose.roll.value, 0, 0});
}

// Each angle turns about an axis that the later rotations have not moved.
Eigen::Vector3d AngularVelocityInRig(const RigPose& pose) {
  const Eigen::Vector3d before_roll =
      Exp({0, -pose.pitch.value, 0}) * Eigen::Vector3d(0, pose.pitch.rate, pose.yaw.rate);
  return Exp({-pose.roll.value, 0, 0}) * before_roll + Eigen::Vector3d(pose.roll.rate, 0, 0);
}

// Mounts the IMU so that the first camera looks along the rig's x axis, with its y axis down. A
// survey drone's is then tilted to look at the ground.
Eigen::Quaterniond RigFromImu(const SimulationOptions& options) {
  Eigen::Quaterniond rig_from_camera(0.5, -0.5, 0.5, -0.5);
  if (PlatformOf(options.motion) == Platform::kSurveyDrone) {
    rig_from_camera = Exp({0, std::numbers::pi / 2, 0}) * rig_from_camera;
  }
  const Eigen::Quaterniond imu_from_camera(
      options.calibration.cameras.at(0).imu_from_camera.linear());
  return (rig_from_camera * imu_from_camera.conjugate()).normalized();
}

}  // namespace

SimulatedImu::SimulatedImu(const SimulationOptions& options)
    : seed_(options.seed),
      rate_(options.imu_rate),
      gravity_(options.gravity),
      noise_(options.calibration.imu_noise),
      intrinsics_(options.calibration.imu_intrinsics),
      motion_(options.RigMotion()),
      rig_from_imu_(RigFromImu(options)),
      next_index_(std::llround(
          rate_ * (std::min(0.0, options.calibration.time_offset) - kImuLeadSeconds))) {
  sample_cursor_.biases << options.initial_gyro_bias, options.initial_accel_bias;
  truth_cursor_ = sample_cursor_;
}

ImuSample SimulatedImu::Next() {
  const std::int64_t index = next_index_++;
  ImuSample sample;
  sample.stamp = kSimulationStart + ToNanoseconds(static_cast<double>(index) / rate_);
  const RigPose pose = PoseAt(sample.stamp);
  const Eigen::Vector3d force(pose.x.acceleration, pose.y.acceleration,
                              pose.z.acceleration + gravity_);
  const Eigen::Vector3d rate = rig_from_imu_.conjugate() * AngularVelocityInRig(pose);
  const Eigen::Vector3d acceleration = (WorldFromRig(pose) * rig_from_imu_).conjugate() * force;
  sample.gyro = intrinsics_.gyro.inverse() * rate + intrinsics_.gyro_by_accel * acceleration;
  sample.accel = intrinsics_.accel.inverse() * acceleration;

  Seek(sample_cursor_, index);
  const Biases white = std::sqrt(rate_) * Random(seed_, RandomStream::kImuNoise, index).Normal<6>();
  sample.gyro += sample_cursor_.biases.head<3>() + noise_.gyro_density * white.head<3>();
  sample.accel += sample_cursor_.biases.tail<3>() + noise_.accel_density * white.tail<3>();
  return sample;
}

NavState SimulatedImu::StateAt(Nanoseconds stamp) {
  const RigPose pose = PoseAt(stamp);
  Seek(truth_cursor_, std::llround(ToSeconds(stamp - kSimulationStart) * rate_));
  return {.stamp = stamp,
          .position = {pose.x.value, pose.y.value, pose.z.value},
          .world_from_imu = WorldFromRig(pose) * rig_from_imu_,
          .velocity = {pose.x.rate, pose.y.rate, pose.z.rate},
          .gyro_bias = truth_cursor_.biases.head<3>(),
          .accel_bias = truth_cursor_.biases.tail<3>()};
}

void SimulatedImu::Seek(BiasCursor& cursor, std::int64_t index) const {
  const auto step_after = [this](std::int64_t sample) {
    Biases step = Random(seed_, RandomStream::kBiasWalk, sample).Normal<6>() / std::sqrt(rate_);
    step.head<3>() *= noise_.gyro_random_walk;
    step.tail<3>() *= noise_.accel_random_walk;
    return step;
  };
  while (cursor.index < index) cursor.biases += step_after(cursor.index++);
  while (cursor.index > index) cursor.biases -= step_after(--cursor.index);
}

RigPose SimulatedImu::PoseAt(Nanoseconds stamp) const {
  return motion_(Signal::Time(ToSeconds(stamp - kSimulationStart)));
}

}  // namespace marvio
