#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "marvio/estimator/aiding_input.h"
#include "marvio/tools/simulator/simulated_imu.h"
#include "marvio/tools/simulator/simulated_tracker.h"
#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

class Renderer;

struct SimulatedFrame {
  Nanoseconds image_stamp = 0;  // on the camera's clock
  NavState truth;               // at the exposure of the middle row
  // Those since the last frame, through the first at or after the exposure. The first and last
  // frames bring a little more.
  std::vector<ImuSample> imu;
  std::vector<PositionFix> fixes;  // of the same time, as are the speeds
  std::vector<WheelSpeed> speeds;
  Nanoseconds imu_clock_error = 0;  // by which a filter has set the IMU's clock ahead

  std::vector<FeatureObservation> observations;  // unless rendering
  std::vector<SimulatedTrack> tracks;            // the true points behind them
  std::vector<cv::Mat> images;                   // if rendering
};

// A seeded synthetic sequence, made one frame at a time.
//
//   SimulationOptions options;
//   options.calibration = SimulatedCalibration(2, CameraModel::kEquidistant);
//   Simulation simulation(options);
//   while (const auto frame = simulation.NextFrame()) ...
//
// To drive an Odometry with it, see feed.h.
class Simulation {
 public:
  // Throws std::invalid_argument if the options describe no sequence.
  explicit Simulation(const SimulationOptions& options);
  ~Simulation();

  // Empty after the last frame.
  std::optional<SimulatedFrame> NextFrame();

  // The truth at any stamp on the IMU's clock.
  NavState StateAt(Nanoseconds stamp) { return imu_.StateAt(stamp); }

  // Of the frame whose middle row has this true state. It must not outlive the simulation.
  Exposure ExposureAt(const NavState& middle);

  [[nodiscard]] std::int64_t frame_count() const { return frame_count_; }
  [[nodiscard]] const SimulationOptions& options() const { return options_; }

 private:
  SimulationOptions options_;
  SimulatedImu imu_;
  SimulatedTracker tracker_;
  std::unique_ptr<Renderer> renderer_;
  std::int64_t frame_count_;
  std::int64_t next_frame_ = 0;
  Nanoseconds last_imu_stamp_ = 0;
};

}  // namespace marvio
