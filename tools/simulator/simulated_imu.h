#pragma once

#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

// The true state of an IMU on a moving rig, and what it measures.
//
// A sample is the exact signal at its instant as an IMU with the calibration's intrinsics reads it,
// plus the biases, plus white noise of standard deviation density * sqrt(rate). From sample to
// sample, biases step by random_walk / sqrt(rate).
class SimulatedImu {
 public:
  explicit SimulatedImu(const SimulationOptions& options);

  // Samples begin a little before the first frame, and never end.
  ImuSample Next();

  // At any time, past or future. The cost grows with the distance from the last call's stamp.
  NavState StateAt(Nanoseconds stamp);

  // Straight ahead, along the IMU's axes.
  [[nodiscard]] Eigen::Vector3d forward() const {
    return rig_from_imu_.conjugate() * Eigen::Vector3d::UnitX();
  }

 private:
  using Biases = Eigen::Vector<double, 6>;  // gyroscope, then accelerometer

  // The biases at one sample. Each step is a function of its index, so a cursor can walk either
  // way and no history is kept.
  struct BiasCursor {
    std::int64_t index = 0;
    Biases biases = Biases::Zero();
  };

  void Seek(BiasCursor& cursor, std::int64_t index) const;
  [[nodiscard]] RigPose PoseAt(Nanoseconds stamp) const;

  std::uint64_t seed_;
  double rate_;
  double gravity_;
  ImuNoise noise_;
  ImuIntrinsics intrinsics_;
  Motion motion_;
  Eigen::Quaterniond rig_from_imu_;
  std::int64_t next_index_;  // 0 is the sample at kSimulationStart
  BiasCursor sample_cursor_;
  BiasCursor truth_cursor_;
};

}  // namespace marvio
