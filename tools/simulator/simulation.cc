#include "marvio/tools/simulator/simulation.h"

#include <cmath>
#include <stdexcept>

#include "marvio/tools/simulator/renderer.h"
#include "marvio/tools/simulator/simulated_aiding.h"

namespace marvio {
namespace {

// An estimator that is unsure of the clock offset waits for samples beyond the last frame.
constexpr Nanoseconds kImuTail = ToNanoseconds(0.1);

SimulationOptions CheckedSimulation(const SimulationOptions& options) {
  if (options.calibration.cameras.empty() || options.calibration.cameras.size() > kMaxCameras) {
    throw std::invalid_argument("a simulation needs one or two cameras");
  }
  if (!(options.duration > 0 && options.frame_rate > 0 && options.imu_rate > 0 &&
        options.max_features > 0 && options.scene_scale > 0)) {
    throw std::invalid_argument(
        "a simulation's duration, rates, feature count and scene scale must be positive");
  }
  return options;
}

}  // namespace

Simulation::Simulation(const SimulationOptions& options)
    : options_(CheckedSimulation(options)),
      imu_(options),
      tracker_(options),
      renderer_(options.render ? std::make_unique<Renderer>(options) : nullptr),
      frame_count_(std::max(1LL, std::llround(options.duration * options.frame_rate))) {}

Simulation::~Simulation() = default;

std::optional<SimulatedFrame> Simulation::NextFrame() {
  if (next_frame_ == frame_count_) return std::nullopt;
  SimulatedFrame frame;
  frame.image_stamp =
      kSimulationStart + ToNanoseconds(static_cast<double>(next_frame_++) / options_.frame_rate);
  frame.truth = imu_.StateAt(options_.ExposureStamp(frame.image_stamp));

  const Nanoseconds imu_end = frame.truth.stamp + (next_frame_ == frame_count_ ? kImuTail : 0);
  const Nanoseconds before = last_imu_stamp_;
  while (last_imu_stamp_ < imu_end) last_imu_stamp_ = frame.imu.emplace_back(imu_.Next()).stamp;
  frame.fixes = DrawFixes(options_, before, last_imu_stamp_, imu_);
  frame.speeds = DrawSpeeds(options_, before, last_imu_stamp_, imu_);

  const Exposure exposure = ExposureAt(frame.truth);
  if (renderer_) {
    frame.images = renderer_->Render(exposure);
  } else {
    frame.observations = tracker_.Observe(exposure);
    frame.tracks = tracker_.tracks();
  }
  return frame;
}

Exposure Simulation::ExposureAt(const NavState& middle) {
  Exposure exposure{TakeSnapshot(options_, middle)};
  const double readout = options_.calibration.readout.value_or(0);
  if (readout == 0) return exposure;
  exposure.at_row = [this, readout, stamp = middle.stamp](int camera, double row) {
    const double last_row = options_.calibration.cameras[camera].intrinsics.height - 1;
    return TakeSnapshot(options_, StateAt(stamp + ToNanoseconds(readout * (row / last_row - 0.5))));
  };
  return exposure;
}

}  // namespace marvio
