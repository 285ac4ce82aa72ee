#include "marvio/tools/output/calibration_log.h"

#include "marvio/frontend/quantile.h"

namespace marvio {

std::array<double, kNoiseNames.size()> NoiseInUse(const FrameResult& result) {
  const ImuNoise& imu = result.imu_noise;
  return {imu.gyro_density, imu.accel_density, imu.gyro_random_walk, imu.accel_random_walk,
          result.pixel_noise};
}

void CalibrationLog::Add(const FrameResult& result) {
  if (result.calibration) parameters_ = result.calibration;
  if (!result.keyframe || !result.estimate) return;
  const auto noise = NoiseInUse(result);
  for (std::size_t i = 0; i < noise.size(); ++i) noise_[i].push_back(noise[i]);
}

LearnedCalibration CalibrationLog::Learned() const {
  LearnedCalibration learned;
  if (parameters_) learned.parameters = *parameters_;
  if (noise_[0].empty()) return learned;
  auto& noise = learned.noise.emplace();
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = Quantile(noise_[i], 0.5);
  return learned;
}

}  // namespace marvio
