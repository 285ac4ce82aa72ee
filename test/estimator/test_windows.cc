#include "test/estimator/test_windows.h"

#include "marvio/estimator/input/imu_buffer.h"

namespace marvio {
namespace {

Window WindowOn(const Calibration& calibration) {
  return {{calibration, {}}, {ImuOptions().InMotion({}), kWindowPixelNoise}, {}};
}

std::shared_ptr<Preintegration> MotionOver(std::span<const ImuStep> steps, const Window& window) {
  auto imu = std::make_shared<Preintegration>(window.noise().imu, ImuOptions().gravity, NavState());
  imu->Integrate(steps);
  return imu;
}

Observation Observed(const FeatureObservation& feature, const Window& window) {
  return {feature.track,
          0,
          feature.camera,
          {feature.pixel},
          window.calibration().lens(feature.camera).Unproject(feature.pixel).value()};
}

}  // namespace

Window EmptyWindow(int cameras) { return WindowOn(SimulatedCalibration(cameras)); }

void AddSteadyFrame(Window& window, double seconds, const Eigen::Vector3d& gyro,
                    const Eigen::Vector3d& accel) {
  constexpr int kSteps = 10;
  const Frame before = window.frames().empty() ? Frame(-1, {}) : window.frames().back();
  const auto imu = MotionOver(
      std::vector(kSteps, ImuStep{ToNanoseconds(seconds / kSteps), gyro, accel}), window);
  Frame frame(before.id + 1, imu->Predict(before.State()));
  frame.imu = imu;
  window.AddFrame(std::move(frame));
}

std::vector<Observation> GridOfFeatures(const Window& window, int count, double shift, int camera) {
  std::vector<Observation> observations;
  for (int track = 0; track < count; ++track) {
    const int row = track / 10;
    const Eigen::Vector2d pixel(330 + 8 * (track % 10) + shift, 210 + 8 * row);
    observations.push_back(Observed({track, camera, pixel}, window));
  }
  return observations;
}

Window SimulatedWindow(const SimulationOptions& options) {
  Window window = WindowOn(options.calibration);
  Simulation simulation(options);
  ImuBuffer imu;
  for (FrameId id = 0; const std::optional<SimulatedFrame> simulated = simulation.NextFrame();
       ++id) {
    for (const ImuSample& sample : simulated->imu) imu.Add(sample);
    if (id % 4 != 0) continue;
    Frame frame(id, simulated->truth);
    if (id > 0) {
      frame.imu = MotionOver(imu.Steps(window.frames().back().stamp, frame.stamp), window);
    }
    window.AddFrame(std::move(frame));
    window.MakeNewestAKeyframe();
    std::vector<Observation> observations;
    for (const FeatureObservation& feature : simulated->observations) {
      observations.push_back(Observed(feature, window));
    }
    window.AddObservations(observations);
  }
  return window;
}

}  // namespace marvio
